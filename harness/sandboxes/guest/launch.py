"""Stands in for a program inside the sandbox: has its fork server start it on our streams, and ends as it does.

It imports built-in modules only; `socket` and `json` would more than double its running time.
"""

import _socket
import marshal
import posix
import sys

STREAMS = b"".join(descriptor.to_bytes(4, sys.byteorder) for descriptor in (0, 1, 2))

server = _socket.socket(_socket.AF_UNIX)
server.connect(f"/run/harness/{sys.argv[1]}")
server.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, STREAMS)])
env = {name.decode(): value.decode(errors="surrogateescape") for name, value in posix.environ.items()}
server.sendall(marshal.dumps({"argv": sys.argv[2:], "env": env, "cwd": posix.getcwd()}))
posix.closerange(0, 2)  # so that the program's peer sees its pipes close
status = server.recv(1)
posix._exit(status[0] if status else 137)
