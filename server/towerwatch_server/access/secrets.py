"""Make and hash secrets. All look alike, so that logs can be kept clear of them."""

import hashlib
import secrets


def new_secret() -> str:
    return f"tw_{secrets.token_hex(32)}"


def digest(secret: str) -> str:
    """A fast hash will do: a secret is 256 random bits, and not something a person thought of."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
