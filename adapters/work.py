"""How a long job reports its progress, and whether it may use more than one process."""

import gc
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from threading import Thread
from typing import Any, TypeVar

A = TypeVar("A")
B = TypeVar("B")
Progress = Callable[[str, int, int | None], None]
"""Called with a stage's name, how much of it is done, and its total if that is known."""

_EVENTS_WORTH_PROCESSES = 150_000
_STOPS = signal.SIGINT, signal.SIGTERM


@dataclass(frozen=True)
class Work:
    """With `processes`, large jobs start workers that import the main module: it needs a main guard."""

    progress: Progress = lambda stage, done, total: None
    processes: bool = False

    def map(self, function: Callable[[A], B], items: Iterable[A], events: int) -> Iterator[B]:
        """`function` over `items`, in order and only a few items ahead. `events` is the job's rough size."""
        workers = min(os.cpu_count() or 1, 4)
        if not self.processes or workers < 2 or events < _EVENTS_WORTH_PROCESSES:
            yield from map(function, items)
            return
        from concurrent.futures import ProcessPoolExecutor
        from multiprocessing import get_context

        pool, running = ProcessPoolExecutor(workers, get_context("spawn"), start_worker), deque[Any]()
        try:
            for item in items:
                with starting_workers():
                    running.append(pool.submit(function, item))
                if len(running) > 4 * workers:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def starting_workers() -> Iterator[None]:
    """Workers started in here do not hear the signals to stop until `start_worker` has said how to take them."""
    from multiprocessing import resource_tracker

    with ExitStack() as after:
        if os.name == "posix":
            resource_tracker.ensure_running()  # Starting later, it would unblock them.
            after.callback(signal.pthread_sigmask, signal.SIG_SETMASK, signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS))
        yield


def start_worker() -> None:
    """A worker leaves Ctrl-C to its parent, and does not outlive it."""
    from multiprocessing import parent_process

    def leave_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    Thread(target=leave_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOPS)
    gc.set_threshold(10_000_000)


QUIET = Work()
