"""The page of commands, from Typer's tree, and of the limits that a server can be given."""

from collections.abc import Iterable
from typing import Any, Literal, get_args, get_origin

from docs.generator import interface
from docs.generator.markdown import Blocks, code, contents, link, literal, prose, sentences, table
from towerwatch.wire.base import MAX_STEP
from towerwatch.wire.limits import Limits, spelt

_INTRODUCTION = """
Every option also reads a variable that is named after it, as `--data-root` reads
`TOWERWATCH_DATA_ROOT`, unless another is given here. A failure prints its cause and exits with 1,
and a mistake in the arguments exits with 2. `towerwatch --version` prints the version.
"""
_CONNECTION = ("--server", "--token")
_PLACEHOLDERS = {int: "N", float: "NUMBER"}


def page() -> Blocks:
    commands = {
        name: command
        for name, command in interface.commands().items()
        if not hasattr(command, "commands")
    }
    firsts = {name.split()[0]: name for name in reversed(commands)}
    yield "# Commands"
    yield contents(link(name, code(word)) for word, name in sorted(firsts.items()))
    yield prose(_INTRODUCTION)
    yield "Those marked `[CONNECTION]` talk to a server, and take:"
    connection = _options(one for one in commands["runs"].params if one.opts[0] in _CONNECTION)
    yield _table(connection)
    options = {name: _options(command.params) for name, command in commands.items()}
    for name, command in commands.items():
        yield from _command(name, command, connection, options)
    yield from _limits()


def _command(
    name: str, command: Any, connection: list[list[str]], options: dict[str, list[list[str]]]
) -> Blocks:
    arguments = [one for one in command.params if one.param_type_name == "argument"]
    rows, usage = options[name], ["towerwatch", name, *map(_usage, arguments)]
    if connects := all(row in rows for row in connection):
        rows = [row for row in rows if row not in connection]
    usage += ["[OPTIONS]"] * bool(rows) + ["[CONNECTION]"] * connects
    yield f"## `{name}`"
    yield f"```text\n{' '.join(usage)}\n```"
    yield prose(command.help)
    if name == "up":
        theirs = options["server"] + options["worker"]
        lacking = [row[0] for row in theirs if row not in rows]
        rows = [row for row in rows if row not in theirs]
        both = f"{link('server', '`server`')} and {link('worker', '`worker`')}"
        yield prose(f"It also takes the options of {both}, but for {', '.join(lacking)}.")
    yield _table([[code(_placeholder(one)), _default(one), one.help] for one in arguments] + rows)


def _table(rows: list[list[str]]) -> str:
    return table(["Takes", "Default", "Meaning"], rows)


def _usage(argument: Any) -> str:
    return _placeholder(argument) if argument.required else f"[{_placeholder(argument)}]"


def _placeholder(argument: Any) -> str:
    name: str = (argument.metavar or argument.name.upper()).strip("[]").removesuffix("...")
    return f"{name}..." if argument.nargs < 0 else name


def _options(parameters: Iterable[Any]) -> list[list[str]]:
    return [_option(one) for one in parameters if one.param_type_name == "option"]


def _option(option: Any) -> list[str]:
    kind = _kind(option.type_descriptor.annotation)
    choices = get_args(kind) if get_origin(kind) is Literal else ()
    value = "|".join(choices) or option.metavar or _PLACEHOLDERS.get(kind, "TEXT")
    usual = "TOWERWATCH_" + option.opts[0].removeprefix("--").replace("-", "_").upper()
    return [
        code(", ".join(option.opts) + ("" if option.is_flag else f" {value}")),
        _default(option),
        sentences(
            option.help,
            "May be repeated." * (option.multiple and "repeated" not in option.help),
            f"Its variable is {code(option.envvar)}." * (option.envvar != usual),
        ),
    ]


def _kind(annotation: Any) -> Any:
    return get_args(annotation)[0] if get_origin(annotation) is list else annotation


def _default(parameter: Any) -> str:
    value = parameter.default
    if value is None or value is False or value == "":
        return ""
    return literal(value if isinstance(value, int | float) else str(value))


def _limits() -> Blocks:
    def row(name: str) -> list[str]:
        field = Limits.model_fields[name]
        least, most = field.metadata[0].ge, field.metadata[1].le
        bounds = [f"from {spelt(name, least)}"] * (least > 1)
        bounds += [f"to {spelt(name, most)}"] * (most < MAX_STEP)
        return [code(name), spelt(name, field.default), " ".join(bounds), field.description or ""]

    yield "## Limits"
    yield prose(
        "Set one with the server's `--limit NAME=VALUE`. Bytes take `KiB` to `TiB` and `kB` to "
        "`TB`. Counts take `k`, `M` and `G`."
    )
    yield table(["Name", "Default", "Range", "Counts"], map(row, Limits.model_fields))
