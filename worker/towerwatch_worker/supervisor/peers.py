"""The port at which a run's other machines reach this one, and whether theirs can be reached."""

import asyncio
import errno
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Self

from towerwatch.wire.protocol import Peer

DEFAULT_PORT = 8471
PORTS = 100
"""A job takes the first free one of so many, counting up from the port of `--peer-address`."""
_ADDRESS = re.compile(
    r"(?P<host>[\w.-]{1,200}|\[[\da-fA-F:.]{2,45}\])(:(?P<port>\d{1,5}))?", re.ASCII
)


@dataclass(frozen=True)
class PeerAddress:
    host: str
    port: int = DEFAULT_PORT

    @classmethod
    def parse(cls, text: str) -> Self:
        """`HOST` or `HOST:PORT`. An IPv6 address with a port is in brackets."""
        text = text.strip()
        bare_ipv6 = text.count(":") > 1 and "[" not in text
        found = _ADDRESS.fullmatch(f"[{text}]" if bare_ipv6 else text)
        if not found or not 0 < int(found["port"] or DEFAULT_PORT) <= 65536 - PORTS:
            raise ValueError("takes a name or an address and perhaps a port, such as 10.0.0.5:8471")
        host = found["host"].strip("[]")
        if host in ("0.0.0.0", "::"):
            raise ValueError("takes the address at which other machines reach this one")
        return cls(host, int(found["port"] or DEFAULT_PORT))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@contextmanager
def reserved_port(first: int) -> Iterator[int]:
    """One that TensorFlow can listen on, and that no other job on this machine will choose."""
    for port in range(first, first + PORTS):
        with socket.socket() as holder:
            try:
                holder.bind(("127.0.0.1", port))
            except OSError:
                continue
            # Only now. gRPC asks for this as it binds, and so may share the port. We did not.
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            yield port
            return
    raise OSError(errno.EADDRINUSE, f"None of the ports {first} to {first + PORTS - 1} is free")


async def until_reachable(peer: Peer) -> None:
    while True:
        with suppress(OSError):  # which a time-out is too
            async with asyncio.timeout(5):
                _, writer = await asyncio.open_connection(peer.host, peer.port)
            return writer.close()
        await asyncio.sleep(0.5)
