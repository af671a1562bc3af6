"""How much the server takes. Each limit is a setting."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    failed_sign_ins: int = 20
    """Different wrong tokens from one address in five minutes."""
