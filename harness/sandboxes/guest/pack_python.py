"""`pack_python.py FOLDER` copies the Python that runs it, with its loader and libraries, to run in any image."""

import glob
import os
import re
import shutil
import subprocess
import sys
import sysconfig

# What binary wheels and name lookups take from the system, whether or not this Python does.
_ALSO_NEEDED = (
    "libstdc++.so.6 libgcc_s.so.1 libz.so.1 libm.so.6 librt.so.1 libdl.so.2 libpthread.so.0 libutil.so.1 "
    "libresolv.so.2 libnss_files.so.2 libnss_dns.so.2"
)
_LEFT_OUT = ("site-packages", "dist-packages", "sitecustomize.py", "test", "idlelib", "config-*", "_tkinter*")


def pack(folder: str) -> None:
    program, standard = os.path.realpath(sys.executable), sysconfig.get_path("stdlib")
    copy = os.path.join(folder, os.path.relpath(standard, sys.base_prefix))
    shutil.copytree(standard, copy, ignore=shutil.ignore_patterns(*_LEFT_OUT))
    os.makedirs(f"{folder}/bin")
    os.makedirs(f"{folder}/lib", exist_ok=True)
    shutil.copy(program, f"{folder}/bin/python3")
    binaries = [program, *glob.glob(f"{standard}/lib-dynload/*.so")]
    listing = subprocess.run(["ldd", *binaries], env={**os.environ, "LD_PRELOAD": _ALSO_NEEDED}, capture_output=True)
    libraries = re.findall(r"^\t(?:\S+ => )?(/.+) \(0x", listing.stdout.decode(), re.MULTILINE)
    for name, path in {os.path.basename(path): path for path in libraries}.items():
        shutil.copy(path, f"{folder}/bin/loader" if name.startswith("ld-") else f"{folder}/lib/{name}")


if __name__ == "__main__":
    pack(sys.argv[1])
