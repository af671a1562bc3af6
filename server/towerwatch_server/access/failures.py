"""Count the wrong tokens that each address has tried, to stop those who guess."""

import ipaddress
import math

from towerwatch.wire.limits import Limits
from towerwatch_server.errors import TooManyError

WINDOW_SECONDS = 300
_MOST_ADDRESSES = 10_000


class Failures:
    """A token counts once however often it is sent, so that a script that keeps trying a revoked
    one does not shut out the other people on its machine. It is for the event loop's thread."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._tried: dict[str, dict[str, float]] = {}

    def check(self, address: str, now: float) -> None:
        recent = self._recent(address, now)
        if len(recent) >= self._limits.failed_sign_ins:
            wait = math.ceil(min(recent.values()) + WINDOW_SECONDS - now)
            message = f"Too many wrong tokens have come from this address. Try again in {wait} s."
            remedy = self._limits.stated("failed_sign_ins")
            raise TooManyError(f"{message} {remedy}", retry_seconds=wait)

    def note(self, address: str, digest: str, now: float) -> None:
        self._tried[_network(address)] = {digest: now} | self._recent(address, now)
        if len(self._tried) > _MOST_ADDRESSES:
            del self._tried[next(iter(self._tried))]

    def _recent(self, address: str, now: float) -> dict[str, float]:
        tried = self._tried.get(_network(address), {})
        return {digest: at for digest, at in tried.items() if at > now - WINDOW_SECONDS}


def _network(address: str) -> str:
    """One machine may have a whole /64 of IPv6 addresses."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
