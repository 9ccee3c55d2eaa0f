"""Runs a coroutine from ordinary code, whatever event loop the calling thread has."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any


def run_coroutine[T](coroutine: Coroutine[Any, Any, T]) -> T:
    """Uses a thread of its own, as `asyncio.run` refuses a running loop, and replaces the loop and SIGINT's handler."""
    pool = ThreadPoolExecutor(1)
    try:
        return pool.submit(asyncio.run, coroutine).result()
    finally:
        pool.shutdown(wait=False)  # an interrupt must not wait for it
