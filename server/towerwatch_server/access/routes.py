"""Managing tokens, and signing in to the dashboard."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from towerwatch.wire.access import CreatedToken, NewToken, Session, SignIn, Token
from towerwatch.wire.base import Page, Text
from towerwatch_server.access import sessions, tokens
from towerwatch_server.access.callers import CallerDep
from towerwatch_server.access.gate import GateDep
from towerwatch_server.errors import ConflictError, ForbiddenError
from towerwatch_server.http.dependencies import BackendDep, PageDep
from towerwatch_server.monitoring.current import note

router = APIRouter(tags=["access"])


@router.post("/tokens", status_code=201)
def create_token(backend: BackendDep, caller: CallerDep, new: NewToken) -> CreatedToken:
    """Make one. It takes no `Idempotency-Key`, as the secret is not kept to be sent again."""
    note(name=new.name, role=new.role)
    with backend.db.write() as tx:
        return tokens.create(tx, new, by=caller.name)


@router.get("/tokens")
def list_tokens(
    backend: BackendDep,
    page: PageDep,
    revoked: Annotated[bool, Query(description="List the revoked ones too.")] = False,
) -> Page[Token]:
    """The tokens in force, without their secrets."""
    with backend.db.read() as tx:
        return tokens.listed(tx, page, revoked=revoked)


@router.delete("/tokens/{name}", status_code=204)
def revoke_token(backend: BackendDep, gate: GateDep, name: Text) -> None:
    """Its sessions and streams end with it, and its name is free for a new one."""
    with backend.db.write() as tx:
        tokens.revoke(tx, name)
    gate.doubt_all()


@router.get("/session")
async def get_session(backend: BackendDep, gate: GateDep, request: Request) -> Session:
    """Who the token or the cookie of this request stands for."""
    caller, required = await gate.caller_of(request), backend.settings.tokens_required
    name = caller.name if caller and required else None
    return Session(tokens_required=required, name=name, role=caller.role if caller else None)


@router.post("/session")
async def sign_in(
    backend: BackendDep, gate: GateDep, request: Request, response: Response, given: SignIn
) -> Session:
    """Exchange a token for a cookie, which lasts 30 days."""
    if not backend.settings.tokens_required:
        raise ConflictError("This server requires no token, so there is no signing in to it.")
    caller = await gate.owner_of(given.token.strip(), request)
    note(by=caller.name)
    if caller.role == "worker" or (token_id := caller.token_id) is None:
        raise ForbiddenError("This token is a worker's, and opens nothing else.")

    def begin() -> str:
        with backend.db.write() as tx:
            return sessions.begin(tx, token_id)

    sessions.write_cookie(request, response, await run_in_threadpool(begin))
    return Session(tokens_required=True, name=caller.name, role=caller.role)


@router.delete("/session", status_code=204)
def sign_out(backend: BackendDep, gate: GateDep, request: Request, response: Response) -> None:
    """End the session of this request's cookie."""
    if secret := sessions.read_cookie(request):
        with backend.db.write() as tx:
            sessions.end(tx, secret)
        gate.doubt_all()
    sessions.write_cookie(request, response, None)
