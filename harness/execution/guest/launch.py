"""Stands in for a program inside the sandbox: has its fork server start it on our streams, and ends as it does."""

import json
import os
import socket
import sys

name = sys.argv[1]
with socket.socket(socket.AF_UNIX) as server:
    server.connect(f"/run/harness/{name}")
    socket.send_fds(server, [b"."], [0, 1, 2])
    request = {"argv": sys.argv[2:], "env": dict(os.environ), "cwd": os.getcwd()}  # noqa: PTH109 - a slow import
    server.sendall(json.dumps(request).encode() + b"\n")
    os.closerange(0, 2)  # so that the program's peer sees its pipes close
    status = server.recv(1)
os._exit(status[0] if status else 137)
