"""Slow starts that many threads share."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any


class StartedOnce:
    """Starts each named thing once, in the background. Whoever asks again gets the same result, or the same error."""

    def __init__(self) -> None:
        self._futures: dict[str, Future[Any]] = {}
        self._lock = threading.Lock()

    def __call__[T](self, name: str, start: Callable[[], T], *, is_alive: Callable[[T], bool] = bool) -> Future[T]:
        """One that is no longer alive is started again."""

        def fulfil(future: Future[T]) -> None:
            try:
                future.set_result(start())
            except Exception as error:
                future.set_exception(error)

        with self._lock:
            future = self._futures.get(name)
            if not future or (future.done() and not future.exception() and not is_alive(future.result())):
                future = self._futures[name] = Future()
                threading.Thread(target=fulfil, args=(future,), daemon=True).start()
            return future

    def forget_failures(self) -> None:
        with self._lock:
            self._futures = {
                name: each for name, each in self._futures.items() if not (each.done() and each.exception())
            }
