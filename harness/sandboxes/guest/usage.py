"""Measures what a sandbox uses, from inside. Control groups would do this, but an ordinary user cannot make one."""

import os

LOGS = "/logs"
SHARED_MEMORY = "/dev/shm"

_GUEST = os.fsencode(os.path.dirname(__file__))
# The agent's own processes count only for what they hold beyond this, so that a small limit is still the task's.
_AGENT_BYTES = 1024 * 2**20
_BYTES_PER_FILE = 1024  # what the kernel keeps for even an empty one


def processes() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdecimal()]


def read_process(pid: int, name: str) -> bytes:
    """One of a process's files under /proc. It is empty if the process has ended or hides it."""
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def ipc_objects(kind: str) -> list[dict[str, str]]:
    """The System V objects of one kind: shm, msg or sem."""
    with open(f"/proc/sysvipc/{kind}") as table:
        columns, *rows = map(str.split, table)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def bytes_used(mounts: list[str], memory_limit: int) -> dict[str, int]:
    """The memory, storage and output in use. `mounts` are the writable file systems."""
    stored = {mount: _stored(mount) for mount in mounts}
    # The quick measure counts a page once for each process that shares it, so it can only be too high.
    if (memory := _memory(stored[SHARED_MEMORY], exact=False)) > memory_limit:
        memory = _memory(stored[SHARED_MEMORY], exact=True)
    return {"memory": memory, "output": stored.pop(LOGS), "storage": sum(stored.values())}


def _stored(mount: str) -> int:
    space = os.statvfs(mount)
    return (space.f_blocks - space.f_bfree) * space.f_frsize + (space.f_files - space.f_ffree) * _BYTES_PER_FILE


def _memory(in_shared_files: int, *, exact: bool) -> int:
    agent = private = mapped = 0
    memory_files: dict[int, int] = {}
    for pid in processes():
        is_agent = b"\0" + _GUEST in read_process(pid, "cmdline")
        sizes = (exact and not is_agent and read_process(pid, "smaps_rollup")) or read_process(pid, "status")
        own = _sum_of(sizes, b"RssAnon:", b"VmSwap:", b"Pss_Anon:", b"SwapPss:")
        if is_agent:
            agent += own
        else:
            private += own
            memory_files |= _memory_files(pid)
        mapped += _sum_of(sizes, b"RssShmem:", b"Pss_Shmem:")
    shared = in_shared_files + sum(memory_files.values()) + sum(int(each["rss"]) for each in ipc_objects("shm"))
    return private + max(mapped, shared) + max(0, agent - _AGENT_BYTES)


def _sum_of(sizes: bytes, *names: bytes) -> int:
    return 1024 * sum(int(line.split()[1]) for line in sizes.splitlines() if line.startswith(names))


def _memory_files(pid: int) -> dict[int, int]:
    """The size of each file without a name that a process holds in memory, by its inode."""
    try:
        links = [f"/proc/{pid}/fd/{name}" for name in os.listdir(f"/proc/{pid}/fd")]
        files = [os.stat(link) for link in links if os.readlink(link).startswith("/memfd:")]
    except OSError:
        return {}
    return {file.st_ino: file.st_blocks * 512 for file in files}
