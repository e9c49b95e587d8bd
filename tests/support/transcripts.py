"""A scripted far end, written from the manuals and not from our simulators."""

import socket
import threading
from contextlib import contextmanager


class NoClock:
    def __init__(self):
        self.waited_s = []

    def wait(self, seconds):
        self.waited_s.append(seconds)


@contextmanager
def scripted_port(*exchanges):
    """Each exchange is the bytes to expect and the bytes to answer with. Gives a TCP port."""
    heard = []

    def play(listener):
        with listener.accept()[0] as client, client.makefile("rb") as reader:
            for expected, answer in exchanges:
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
                heard.append(reader.read(len(expected)))
                if heard[-1] != expected:
                    return
                client.sendall(answer)
            heard.extend(reader)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=play, args=(listener,), daemon=True)
        thread.start()
        try:
            yield listener.getsockname()[1]
        finally:
            thread.join(5)
            assert heard == [expected for expected, _ in exchanges]
