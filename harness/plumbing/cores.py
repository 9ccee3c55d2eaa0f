"""Spreads work that is all Python, such as evaluating many replays, over the machine's cores."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from harness.config import usable_cores

_WORTH_A_PROCESS = 40  # items; a fork costs about as much as ten

_work: Callable[[int], Any]


def on_every_core[Item, Result](work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The results, in order. The workers are forks, so neither `work` nor the items need to be pickled."""
    if (workers := min(usable_cores(), len(items) // _WORTH_A_PROCESS)) < 2:
        return list(map(work, items))
    first = work(items[0])  # here, so that whatever it loads on first use is loaded once for all
    pool = ProcessPoolExecutor(
        workers, multiprocessing.get_context("fork"), _become_worker, (lambda n: work(items[n]),)
    )
    try:
        return [first, *pool.map(_do, range(1, len(items)), chunksize=_WORTH_A_PROCESS // 2)]
    finally:
        pool.shutdown(cancel_futures=True)


def _become_worker(work: Callable[[int], Any]) -> None:
    global _work
    _work = work
    for number in (signal.SIGINT, signal.SIGTERM):  # the parent ends us in good order
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(number: int) -> Any:
    return _work(number)
