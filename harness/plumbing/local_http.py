"""A small HTTP server on loopback that answers with one function."""

import json
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

MAX_BODY_BYTES = 32 * 1024 * 1024


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: Mapping[str, str]
    """Names are in lower case."""
    body: bytes
    is_abandoned: Callable[[], bool] = lambda: False
    """Whether the caller has hung up by now."""

    @property
    def endpoint(self) -> str:
        """The last part of the path."""
        return self.path.partition("?")[0].rpartition("/")[2]


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes
    headers: Mapping[str, str] = field(default_factory=lambda: {"content-type": "application/json"})


type Handler = Callable[[Request], Response]


def json_response(value: object, status: int = 200) -> Response:
    return Response(status, json.dumps(value).encode())


def error_response(status: int, code: str, message: str) -> Response:
    return json_response({"error": {"code": code, "message": message, "details": None}}, status)


@contextmanager
def serving(handler: Handler, listener: socket.socket | None = None) -> Iterator[str]:
    """Serves until the block ends, and yields the base URL."""
    with listener or socket.create_server(("127.0.0.1", 0)) as listening:
        threading.Thread(target=_accept, args=(listening, handler), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listening.getsockname()[1]}"
        finally:
            with suppress(OSError):
                listening.shutdown(socket.SHUT_RDWR)  # wakes the accepting thread, which closing alone does not


def _accept(listener: socket.socket, handler: Handler) -> None:
    with suppress(OSError):
        while True:
            threading.Thread(target=_converse, args=(*listener.accept(), handler), daemon=True).start()


def _has_hung_up(connection: socket.socket) -> bool:
    try:
        return not connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
    except OSError as error:
        return not isinstance(error, BlockingIOError)


def _converse(connection: socket.socket, address: object, handler: Handler) -> None:
    class Exchange(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        wbufsize = -1  # one write for each response

        def answer(self) -> None:
            length = self.headers.get("content-length", "0")
            if not length.isdecimal() or int(length) > MAX_BODY_BYTES:
                self.send_error(413)
                return
            headers = {name.lower(): value for name, value in self.headers.items()}
            body = self.rfile.read(int(length))
            response = handler(Request(self.command, self.path, headers, body, lambda: _has_hung_up(connection)))
            self.send_response(response.status)
            for name, value in {**response.headers, "content-length": str(len(response.body))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.body)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

        def log_message(self, format: str, *args: object) -> None:
            pass

    with connection, suppress(OSError):  # the peer went away
        if connection.family != socket.AF_UNIX:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        Exchange(connection, address, None)  # type: ignore[arg-type]
