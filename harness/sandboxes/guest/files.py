"""What a sandbox's first process does with files: copies them in and out, and puts them back as they were."""

import os
import stat

MAX_COPY_BYTES = 512 * 2**20

type PackedFiles = list[tuple[str, int, bytes | None]]
"""Each relative path with its mode and content. A folder has no content, and comes before what it holds."""


def write_files(folder: str, files: PackedFiles) -> None:
    os.makedirs(folder, exist_ok=True)
    for name, mode, content in files:
        path = os.path.join(folder, name)
        if content is None:
            os.makedirs(path, exist_ok=True)
            continue
        remove(path)
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content)


def read_files(folder: str) -> PackedFiles:
    """Regular files only: links, devices and pipes stay behind."""
    os.stat(folder)
    files: PackedFiles = []
    room = MAX_COPY_BYTES
    for parent, _, names in os.walk(folder):
        for path in (os.path.join(parent, name) for name in names):
            if stat.S_ISREG(os.lstat(path).st_mode):
                content = read_file(path, room)
                room -= len(content)
                files.append((os.path.relpath(path, folder), 0o644, content))
    return files


def read_file(path: str, room: int = MAX_COPY_BYTES) -> bytes:
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        found = os.fstat(file.fileno())
        if not stat.S_ISREG(found.st_mode) or found.st_size > room:
            raise OSError(f"{path} is not a regular file, or is past the limit of {MAX_COPY_BYTES // 2**20} MB.")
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


def lines_with(paths: list[str], text: bytes) -> list[bytes]:
    return [line for path in filter(os.path.isfile, paths) for line in read_file(path).splitlines() if text in line]


class Snapshot:
    """The writable file systems as they are now. They hold next to nothing, so a copy is cheap."""

    def __init__(self, mounts: list[str]) -> None:
        self._folders: dict[str, os.stat_result] = {}
        self._links: dict[str, str] = {}
        self._files: dict[str, tuple[int, bytes]] = {}
        self._fixed: set[str] = set()  # mount points and sockets
        for mount in mounts:
            self._record(mount)

    def _record(self, folder: str) -> None:
        self._folders[folder] = os.stat(folder)
        for entry in list(os.scandir(folder)):
            found = entry.stat(follow_symlinks=False)
            if found.st_dev != self._folders[folder].st_dev or stat.S_ISSOCK(found.st_mode):
                self._fixed.add(entry.path)
            elif entry.is_symlink():
                self._links[entry.path] = os.readlink(entry)
            elif entry.is_dir():
                self._record(entry.path)
            else:
                self._files[entry.path] = (found.st_mode, read_file(entry.path))

    def restore(self, kept: str | None) -> None:
        """Puts everything back, except the folder `kept`. If that is the root, folders such as /tmp still go back."""

        def is_restored(path: str) -> bool:
            return path != kept and (kept == "/" or not kept or not path.startswith(f"{kept}/"))

        folders = list(filter(is_restored, self._folders))
        for folder in folders:  # parents first
            if os.path.islink(folder) or not os.path.isdir(folder):
                remove(folder)
                os.mkdir(folder)
            os.chmod(folder, self._folders[folder].st_mode)
            for attribute in os.listxattr(folder):
                if attribute.startswith("user."):
                    os.removexattr(folder, attribute)
            for name in os.listdir(folder):
                if (path := os.path.join(folder, name)) not in self._folders and path not in self._fixed:
                    remove(path)
        for path in filter(is_restored, self._links):
            remove(path)
            os.symlink(self._links[path], path)
        for path in filter(is_restored, self._files):
            write_files("/", [(path, *self._files[path])])
        for folder in folders:
            os.utime(folder)
