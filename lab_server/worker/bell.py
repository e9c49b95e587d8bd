"""What wakes a worker that has nothing to do."""

import threading
from contextlib import suppress
from queue import Empty, SimpleQueue


class Bell:
    """On a SimpleQueue, which unlike an Event is safe to wait on while a signal handler rings."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._rings: SimpleQueue[None] = SimpleQueue()

    def ring(self) -> None:
        if self._rings.empty():
            self._rings.put(None)

    def stop(self) -> None:
        if not self.stopping.is_set():
            self.stopping.set()
        self.ring()

    def wait(self, timeout_s: float) -> None:
        if not self.stopping.is_set():
            with suppress(Empty):
                self._rings.get(timeout=timeout_s)
