"""Tokens, and who a request comes from."""

import re
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, ConfigDict, Field

from towerwatch.wire.base import Reply, Request

Role = Literal["viewer", "member", "worker", "admin"]

SECRET = re.compile("tw_[0-9a-f]{64}")
"""The form of every token, by which one is kept out of places where it does not belong."""

LOGIN_HEADER = "Towerwatch-Login"
"""The caller's login name, percent-encoded. It is the default submitter where no token is asked."""

_NAME = "^[A-Za-z0-9][A-Za-z0-9._@-]{0,99}$"
"""Narrow, so that no name can pass for another."""
NAME_RULE = "up to 100 ASCII letters, digits and `._@-`, starting with a letter or a digit"


def _token_name(name: str) -> str:
    if not re.fullmatch(_NAME, name):
        raise ValueError(f"this takes {NAME_RULE}")
    return name


TokenName = Annotated[
    str,
    AfterValidator(_token_name),
    Field(json_schema_extra={"pattern": _NAME}, examples=["gpu-box-1"]),
]


class NewToken(Request):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"name": "gpu-box-1", "role": "worker"}]}
    )

    name: TokenName
    role: Role = "member"


class Token(Reply):
    name: str
    role: Role
    created_at: datetime
    created_by: str | None
    last_used_at: datetime | None = Field(description="To within an hour.")
    revoked_at: datetime | None


class CreatedToken(Token):
    token: str = Field(description="The secret. It is not stored, and is never shown again.")


class SignIn(Request):
    model_config = ConfigDict(json_schema_extra={"examples": [{"token": "tw_..."}]})

    token: Annotated[str, Field(max_length=1000, repr=False)]


class Session(Reply):
    tokens_required: bool
    name: str | None = Field(description="The token's.")
    role: Role | None = Field(description="`admin` where no token is required; null if signed out.")
