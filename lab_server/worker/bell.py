"""How signals and the lease's thread get word to a worker."""

import threading
from contextlib import suppress
from queue import Empty, SimpleQueue


class Bell:
    """On a SimpleQueue, which unlike an Event is safe to wait on while a signal handler rings."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.shift_over = threading.Event()
        """The worker is stopping, or has lost its lease."""
        self._rings: SimpleQueue[None] = SimpleQueue()

    def ring(self) -> None:
        if self._rings.empty():
            self._rings.put(None)

    def end_shift(self) -> None:
        if not self.shift_over.is_set():
            self.shift_over.set()
        self.ring()

    def stop(self) -> None:
        if not self.stopping.is_set():
            self.stopping.set()
        self.end_shift()

    def begin_shift(self) -> None:
        self.shift_over.clear()
        if self.stopping.is_set():
            self.end_shift()

    def wait(self, timeout_s: float) -> None:
        if not self.stopping.is_set():
            with suppress(Empty):
                self._rings.get(timeout=timeout_s)
