"""A TCP relay to a server on loopback, which can stall a transfer or cut a connection."""

import re
import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

UPLOAD = b"PUT /api/worker/"
_PASSED_BEFORE_STALLING = 2000


class Relay:
    def __init__(self, url):
        self._target = ("127.0.0.1", urlsplit(url).port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.stalled = threading.Event()
        self.cuts = 0
        self.requests = []
        """The first bytes of each."""
        self._released = threading.Event()
        self._stall_on = self._cut_on = None
        self._dropping = False
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.release()
        _close(self._listener)

    def stall(self, request=UPLOAD):
        """Hold the next such request after the start of its body, until `release`."""
        self._released.clear()
        self._stall_on = request

    def release(self, *, drop=False):
        """With `drop`, the rest of the stalled request is lost, as when its machine dies."""
        self._dropping = drop
        self._stall_on = None
        self.stalled.clear()
        self._released.set()

    def cut_reply(self, request, after=0):
        """Let the server answer the next such request, but pass only `after` bytes of its reply."""
        self._cut_on = (request, after)

    def downloads(self):
        """The SHA-256 of each file that a worker has asked for so far, in order."""
        asked = (re.match(rb"GET \S+/blobs/(\w+)", request) for request in list(self.requests))
        return [match[1].decode() for match in asked if match]

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        with suppress(OSError), client, socket.create_connection(self._target) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            allowance = [None]
            replies = threading.Thread(target=_reply, args=(server, client, allowance), daemon=True)
            replies.start()
            try:
                self._forward(client, server, allowance)
            finally:
                _close(server)

    def _forward(self, client, server, allowance):
        until_stall = None
        while data := client.recv(1 << 16):
            if b" HTTP/1.1\r\n" in data:
                self.requests.append(data[:1000])
            if self._cut_on and self._cut_on[0] in data:
                allowance[0], self._cut_on = self._cut_on[1], None
                self.cuts += 1
            if self._stall_on and self._stall_on in data:
                until_stall, self._stall_on = _PASSED_BEFORE_STALLING, None
            rest = data[until_stall:] if until_stall is not None else b""
            server.sendall(data[: len(data) - len(rest)])
            if rest:
                until_stall = None
                self.stalled.set()
                self._released.wait()
                if self._dropping:
                    return
                server.sendall(rest)
            elif until_stall is not None:
                until_stall -= len(data)


def _reply(server, client, allowance):
    with suppress(OSError):
        while data := server.recv(1 << 16):
            client.sendall(data[: allowance[0]])
            if allowance[0] is not None:
                allowance[0] -= len(data)
                if allowance[0] <= 0:
                    break
    _close(client)


def _close(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)
    end.close()
