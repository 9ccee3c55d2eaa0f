"""Carries many connections over one pair of pipes, so that a container with no network still reaches its gateway.

`tunnel.py PORT` is the container's end. A frame is a connection's number, a length, and that many bytes; an empty
frame ends the connection.
"""

import itertools
import socket
import struct
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO

READY = b"ready\n"
_HEADER = struct.Struct("!IH")


class Tunnel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming, self._outgoing = incoming, outgoing
        self._connections: dict[int, socket.socket] = {}
        self._sending = threading.Lock()

    def carry(self, number: int, connection: socket.socket) -> None:
        self._connections[number] = connection
        threading.Thread(target=self._forward, args=(number, connection), daemon=True).start()

    def deliver(self, connect: Callable[[], socket.socket] | None = None) -> None:
        """Runs until the other end is gone. `connect` opens our half of each connection that the other end begins."""
        while len(header := self._incoming.read(_HEADER.size)) == _HEADER.size:
            number, length = _HEADER.unpack(header)
            data = self._incoming.read(length)
            if connect and number not in self._connections:
                self.carry(number, connect())
            with suppress(OSError):  # its peer went away
                if data:
                    self._connections[number].sendall(data)
                else:
                    self._connections.pop(number).shutdown(socket.SHUT_RDWR)
        for connection in self._connections.values():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _forward(self, number: int, connection: socket.socket) -> None:
        with connection:
            with suppress(OSError):
                while data := connection.recv(2**16 - 1):
                    self._send(number, data)
            self._send(number, b"")

    def _send(self, number: int, data: bytes) -> None:
        with self._sending, suppress(OSError, ValueError):  # the tunnel has closed
            self._outgoing.write(_HEADER.pack(number, len(data)) + data)
            self._outgoing.flush()


def _listen(port: int) -> None:
    listener = socket.create_server(("127.0.0.1", port))
    tunnel = Tunnel(sys.stdin.buffer, sys.stdout.buffer)

    def accept() -> None:
        for number in itertools.count():
            connection = listener.accept()[0]
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
            tunnel.carry(number, connection)

    sys.stdout.buffer.write(READY)
    sys.stdout.buffer.flush()
    threading.Thread(target=accept, daemon=True).start()
    tunnel.deliver()


if __name__ == "__main__":
    _listen(int(sys.argv[1]))
