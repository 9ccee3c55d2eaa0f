"""A sandbox's first process. It runs the harness's commands and file operations inside, where no link leads out, and
holds the sandbox to its limits.

The harness's control socket arrives as standard output. Each message on it brings a connection and three streams.
Its imports are few, because it starts once for every run.
"""

import ctypes
import marshal
import os
import select
import signal
import socket
import sys
from collections.abc import Callable

TYPE_CHECKING = False  # without importing `typing`
if TYPE_CHECKING or __package__:
    from harness.sandboxes.guest import files, usage
else:  # this folder is no package where it runs
    sys.path.append(os.path.dirname(__file__))
    import files
    import usage

NAMESPACES = ("user", "mnt", "ipc", "uts", "net", "pid")
MESSAGE_QUEUES = "/dev/mqueue"
_PR_SET_DUMPABLE, _IPC_RMID = 4, 0
_FASTEST_GROWTH = 4 * 2**30  # bytes a second
_libc = ctypes.CDLL(None)


def main() -> None:
    control = socket.socket(fileno=os.dup(1))
    if _libc.prctl(_PR_SET_DUMPABLE, ctypes.c_ulong(0)):
        raise OSError("The first process could not be hidden from the agent.")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a first process ignores every signal that it has no handler for
    namespaces = [os.open(f"/proc/self/ns/{name}", os.O_RDONLY) for name in NAMESPACES]
    with socket.create_server(("127.0.0.1", 0)) as gateway:
        socket.send_fds(control, [b"ready"], [gateway.fileno(), os.open(usage.LOGS, os.O_PATH), *namespaces])
    for standard in (1, 2):  # the log lies outside
        os.dup2(0, standard)

    woken, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(waker)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    keeper = Keeper()
    running: dict[int, int] = {}
    while True:
        ready = select.select([control.fileno(), woken], [], [], keeper.safe_seconds)[0]
        if control.fileno() in ready:
            if not (descriptors := socket.recv_fds(control, 16, 4)[1]):
                os._exit(0)  # the harness is gone, and the kernel now ends every process in the sandbox
            handle(descriptors, running, keeper)
            continue
        keeper.enforce_limits()
        if woken in ready:
            os.read(woken, 4096)
            report_exits(running, keeper.passed_limit)


class Keeper:
    """Keeps the sandbox within its limits, and takes it back to how it began."""

    def __init__(self) -> None:
        self.safe_seconds: float | None = None
        """How long the sandbox needs, at the least, to reach a limit."""
        self.passed_limit = ""

    def begin(self, mounts: list[str], limits: dict[str, int], cores: list[int]) -> None:
        self._mounts, self._limits = mounts, limits
        self._snapshot = files.Snapshot(mounts)
        self._lasting = set(usage.processes())  # ourselves and the fork servers
        for pid in self._lasting:
            os.sched_setaffinity(pid, cores)
        self.safe_seconds = 0

    def enforce_limits(self) -> None:
        used = usage.bytes_used(self._mounts, self._limits["memory"])
        room = {name: limit - used[name] for name, limit in self._limits.items()}
        if passed := [name for name in room if room[name] < 0]:
            self.passed_limit = self.passed_limit or passed[0]
            self._end_processes()
        self.safe_seconds = max(0.005, min(room["memory"], room["storage"], 2**30) / _FASTEST_GROWTH)

    def reset(self, kept_folder: str | None) -> None:
        self._end_processes()
        self._snapshot.restore(kept_folder)
        for queue in os.listdir(MESSAGE_QUEUES):
            os.unlink(f"{MESSAGE_QUEUES}/{queue}")
        for kind, column in (("shm", "shmid"), ("msg", "msqid"), ("sem", "semid")):
            for each in usage.ipc_objects(kind):
                _libc[f"{kind}ctl"](int(each[column]), _IPC_RMID, _IPC_RMID)  # semctl takes its command third

    def _end_processes(self) -> None:
        while any(usage.read_process(pid, "cmdline") for pid in self._newcomers()):  # an ended one has none
            _libc.kill(-1, signal.SIGSTOP)  # so that none can fork away from the list
            for pid in self._newcomers():
                _libc.kill(pid, signal.SIGKILL)
            _libc.kill(-1, signal.SIGCONT)

    def _newcomers(self) -> set[int]:
        return set(usage.processes()) - self._lasting


def handle(descriptors: list[int], running: dict[int, int], keeper: Keeper) -> None:
    operations: dict[str, Callable[..., object]] = {**FILE_OPERATIONS, "begin": keeper.begin, "reset": keeper.reset}
    reply, *streams = descriptors
    for descriptor in descriptors:
        os.set_inheritable(descriptor, False)
    try:
        with open(streams[0], "rb", closefd=False) as request:
            operation, *arguments = marshal.loads(request.read())
        if operation == "run":
            running[spawn(streams, *arguments)] = reply
        else:
            with open(streams[1], "wb", closefd=False) as result:
                marshal.dump(operations[operation](*arguments), result)  # type: ignore[arg-type]
            answer(reply, 0)
    except (OSError, ValueError, RecursionError) as error:
        os.write(streams[2], str(error).encode(errors="replace"))
        keeper.enforce_limits()  # the task's own files may not fit
        answer(reply, 126, keeper.passed_limit)
    for stream in streams:
        os.close(stream)


def spawn(streams: list[int], command: str, cwd: str, env: dict[str, str]) -> int:
    os.chdir(cwd)
    redirections = [(os.POSIX_SPAWN_DUP2, streams[standard], standard) for standard in (1, 2)]
    ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
    return os.posix_spawnp(
        "bash", ["bash", "-c", command], env, file_actions=redirections, setpgroup=0, setsigdef=ignored_by_python
    )


def report_exits(running: dict[int, int], passed_limit: str = "") -> None:
    """Tells whoever waits for a child its exit status. Orphans have nobody waiting."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if (reply := running.pop(ended[0], None)) is not None:
                status = os.waitstatus_to_exitcode(ended[1])
                answer(reply, status if status >= 0 else 128 - status, passed_limit)
    except ChildProcessError:
        return


def answer(reply: int, status: int, passed_limit: str = "") -> None:
    try:
        os.write(reply, bytes([status]) + passed_limit.encode())
    except OSError:
        return  # it gave up waiting
    finally:
        os.close(reply)


FILE_OPERATIONS: dict[str, Callable[..., object]] = {
    "write_files": files.write_files,
    "read_files": files.read_files,
    "read_file": files.read_file,
    "lines_with": files.lines_with,
    "empty_folders": files.empty_folders,
    "is_folder": os.path.isdir,
}

if __name__ == "__main__":
    main()
