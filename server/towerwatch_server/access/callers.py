"""Who a request comes from, and whom what it submits is recorded for."""

from dataclasses import dataclass
from typing import Annotated, TypeVar
from urllib.parse import unquote

from fastapi import Depends, Request

from towerwatch.wire.access import LOGIN_HEADER, Role
from towerwatch.wire.base import MAX_NAME_LENGTH, made_storable
from towerwatch.wire.inferences import NewInference
from towerwatch.wire.runs import NewFork, NewRun
from towerwatch_server.errors import ForbiddenError

Submission = TypeVar("Submission", bound=NewRun | NewFork | NewInference)


@dataclass(frozen=True)
class Caller:
    name: str | None
    """A token's name. Where none is required, the login name that a client gives, if it does."""
    role: Role
    token_id: int | None = None

    def signed(self, submission: Submission) -> Submission:
        """Fair shares go by submitter, so only an admin may submit as someone else."""
        if submission.submitter not in (None, self.name) and self.role != "admin":
            raise ForbiddenError(
                f"This token submits as {self.name}. Only an admin's may name another submitter."
            )
        return submission.model_copy(update={"submitter": submission.submitter or self.name})  # type: ignore[return-value]


def trusted_caller(request: Request) -> Caller:
    """For a server that requires no token."""
    login = made_storable(unquote(request.headers.get(LOGIN_HEADER, "")))
    return Caller(login[:MAX_NAME_LENGTH] or None, "admin")


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


CallerDep = Annotated[Caller, Depends(_caller)]
