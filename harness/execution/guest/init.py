"""A sandbox's first process. It runs the harness's commands and file operations inside, where no link leads out.

The harness's control socket arrives as standard output. Each message on it brings a connection and three streams.
Its imports are few, because it starts once for every run.
"""

import ctypes
import marshal
import os
import select
import signal
import socket
import stat
from collections.abc import Callable

NAMESPACES = ("user", "mnt", "ipc", "uts", "net", "pid")
MAX_OUTPUT_BYTES = 512 * 1024 * 1024
_PR_SET_DUMPABLE = 4

type Files = list[tuple[str, int, bytes | None]]
"""Each relative path with its mode and content. A folder has no content, and comes before what it holds."""


def main() -> None:
    control = socket.socket(fileno=os.dup(1))
    if ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, ctypes.c_ulong(0)):
        raise OSError("The first process could not be hidden from the agent.")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a first process ignores every signal that it has no handler for
    namespaces = [os.open(f"/proc/self/ns/{name}", os.O_RDONLY) for name in NAMESPACES]
    with socket.create_server(("127.0.0.1", 0)) as gateway:
        socket.send_fds(control, [b"ready"], [gateway.fileno(), *namespaces])
    for standard in (1, 2):  # the log lies outside
        os.dup2(0, standard)

    woken, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(waker)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    running: dict[int, int] = {}
    while True:
        if woken in select.select([control.fileno(), woken], [], [])[0]:
            os.read(woken, 4096)
            report_exits(running)
        elif descriptors := socket.recv_fds(control, 16, 4)[1]:
            handle(descriptors, running)
        else:
            os._exit(0)  # the harness is gone, and the kernel now ends every process in the sandbox


def handle(descriptors: list[int], running: dict[int, int]) -> None:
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
                marshal.dump(OPERATIONS[operation](*arguments), result)  # type: ignore[arg-type]
            answer(reply, 0)
    except (OSError, ValueError, RecursionError) as error:
        os.write(streams[2], str(error).encode(errors="replace"))
        answer(reply, 126)
    for stream in streams:
        os.close(stream)


def spawn(streams: list[int], command: str, cwd: str, env: dict[str, str]) -> int:
    os.chdir(cwd)
    redirections = [(os.POSIX_SPAWN_DUP2, streams[standard], standard) for standard in (1, 2)]
    ignored_by_python = (signal.SIGPIPE, signal.SIGXFSZ)
    return os.posix_spawnp(
        "bash", ["bash", "-c", command], env, file_actions=redirections, setpgroup=0, setsigdef=ignored_by_python
    )


def report_exits(running: dict[int, int]) -> None:
    """Tells whoever waits for a child its exit status. Orphans have nobody waiting."""
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if (reply := running.pop(ended[0], None)) is not None:
                status = os.waitstatus_to_exitcode(ended[1])
                answer(reply, status if status >= 0 else 128 - status)
    except ChildProcessError:
        return


def answer(reply: int, status: int) -> None:
    try:
        os.write(reply, bytes([status]))
    except OSError:
        return  # it gave up waiting
    finally:
        os.close(reply)


def write_files(folder: str, files: Files) -> None:
    os.makedirs(folder, exist_ok=True)
    for name, mode, content in files:
        path = os.path.join(folder, name)
        if content is None:
            os.makedirs(path, exist_ok=True)
            continue
        remove(path)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content)


def read_files(folder: str) -> Files:
    """Regular files only: links, devices and pipes stay behind."""
    os.stat(folder)
    files: Files = []
    room = MAX_OUTPUT_BYTES
    for parent, _, names in os.walk(folder):
        for path in (os.path.join(parent, name) for name in names):
            if stat.S_ISREG(os.lstat(path).st_mode):
                content = read_file(path, room)
                room -= len(content)
                files.append((os.path.relpath(path, folder), 0o644, content))
    return files


def read_file(path: str, room: int = MAX_OUTPUT_BYTES) -> bytes:
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        found = os.fstat(file.fileno())
        if not stat.S_ISREG(found.st_mode) or found.st_size > room:
            raise OSError(f"{path} is not a regular file, or is past the limit of {MAX_OUTPUT_BYTES // 2**20} MB.")
        return file.read(found.st_size)


def empty_folders(folders: list[str]) -> None:
    for folder in folders:
        if os.path.islink(folder) or not os.path.isdir(folder):
            remove(folder)
        os.makedirs(folder, exist_ok=True)
        os.chmod(folder, 0o777)
        for name in os.listdir(folder):
            remove(os.path.join(folder, name))


def remove(path: str) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        empty_folders([path])
        os.rmdir(path)
    elif os.path.lexists(path):
        os.unlink(path)


OPERATIONS: dict[str, Callable[..., object]] = {
    "write_files": write_files,
    "read_files": read_files,
    "read_file": read_file,
    "empty_folders": empty_folders,
    "is_folder": os.path.isdir,
}

if __name__ == "__main__":
    main()
