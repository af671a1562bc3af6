"""`towerwatch token`: make, list and revoke tokens."""

from typing import Annotated

import typer
from pydantic import ValidationError

from towerwatch.connection import TowerwatchError
from towerwatch.wire.access import NAME_RULE, NewToken, Role
from towerwatch_cli.groups import Commands
from towerwatch_cli.options import Json, option
from towerwatch_cli.output import print_json, print_table, remark, say
from towerwatch_cli.token_keepers import Keeper

app = Commands(help="Make, list and revoke tokens. It takes an admin's, or --local.")

Name = Annotated[str, typer.Argument(metavar="NAME", help="A person's or a machine's.")]


@app.command()
def create(
    keeper: Keeper,
    name: Name,
    role: Annotated[Role, option("--role", "What it may do.")] = "member",
    json: Json = False,
) -> None:
    """Make a token, and print it this once."""
    try:
        new = NewToken(name=name, role=role)
    except ValidationError as error:
        raise TowerwatchError(f"A token's name has {NAME_RULE}. {name!r} is not one.") from error
    made = keeper.create(new)
    if json:
        return print_json(made)
    remark(f"The {made.role} token of {made.name}, which is not shown again:")
    return say(made.token)


@app.command("list")
def list_tokens(
    keeper: Keeper,
    revoked: Annotated[bool, option("--revoked", "List the revoked ones too.")] = False,
    json: Json = False,
) -> None:
    """List the tokens, without their secrets."""
    tokens = keeper.listed(revoked=revoked)
    if json:
        return print_json(tokens)
    header = ("NAME", "ROLE", "CREATED", "BY", "LAST USED", "REVOKED")
    rows = (
        (one.name, one.role, one.created_at, one.created_by, one.last_used_at, one.revoked_at)
        for one in tokens
    )
    return print_table(header, rows, "No tokens yet: towerwatch token create NAME")


@app.command()
def revoke(keeper: Keeper, name: Name) -> None:
    """End a token for good, with its sessions and streams. Its runs go on."""
    keeper.revoke(name)
    say(f"Revoked {name}.")
