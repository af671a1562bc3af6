"""The two ways to a server's tokens: through the server, and straight to its database."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from towerwatch.api import Api, route
from towerwatch.connection import TowerwatchError
from towerwatch.wire.access import CreatedToken, NewToken, Token
from towerwatch_cli.groups import MadeBy
from towerwatch_cli.options import Connected, option
from towerwatch_cli.output import remark
from towerwatch_cli.server_options import DatabaseAlone
from towerwatch_server.errors import RefusalError, StartupError
from towerwatch_server.settings import ServerSettings

if TYPE_CHECKING:
    from towerwatch_server.db.database import Tx

Local = Annotated[
    bool, option("--local", "Use the database of --home or --database, and need no token.")
]


@dataclass(frozen=True)
class ByServer:
    api: Api

    def create(self, new: NewToken) -> CreatedToken:
        return self.api.post("/tokens", CreatedToken, new.model_dump())

    def listed(self, *, revoked: bool) -> list[Token]:
        return self.api.items("/tokens", Token, revoked=revoked)

    def revoke(self, name: str) -> None:
        self.api.delete(route("tokens", name))


class ByDatabase:
    """For the first token of a new server, and for when the last admin's is lost."""

    def __init__(self, settings: ServerSettings) -> None:
        from towerwatch_server.access import tokens

        self._settings, self._tokens = settings, tokens

    def create(self, new: NewToken) -> CreatedToken:
        if self._is_new():
            remark(
                f"{self._settings.home} held no server's data, so this token counts only for a "
                "server that is started there. For another, give its --home or --database."
            )
        with self._transaction(may_begin=True) as tx:
            return self._tokens.create(tx, new, by=None)

    def listed(self, *, revoked: bool) -> list[Token]:
        with self._transaction() as tx:
            return self._tokens.every(tx, revoked=revoked)

    def revoke(self, name: str) -> None:
        with self._transaction() as tx:
            self._tokens.revoke(tx, name)

    def _is_new(self) -> bool:
        return not (self._settings.database or self._settings.sqlite_file.exists())

    @contextmanager
    def _transaction(self, *, may_begin: bool = False) -> Iterator["Tx"]:
        from towerwatch_server.backend import open_database_alone

        if self._is_new() and not may_begin:
            raise TowerwatchError(
                f"{self._settings.home} holds no server's data. Give its --home or --database."
            )
        try:
            with open_database_alone(self._settings) as db, db.write() as tx:
                yield tx
        except (StartupError, RefusalError) as error:
            raise TowerwatchError(str(error)) from error


def _keeper(
    context: typer.Context, api: Connected, stores: DatabaseAlone, local: Local = False
) -> ByServer | ByDatabase:
    for name in ("server", "token") if local else ("home", "database"):
        # Their variables may well be set for other commands.
        if (source := context.get_parameter_source(name)) and source.name == "COMMANDLINE":
            raise TowerwatchError(f"--{name} has no use {'with' if local else 'without'} --local.")
    return ByDatabase(stores) if local else ByServer(api)


Keeper = Annotated[ByServer | ByDatabase, MadeBy(_keeper)]
