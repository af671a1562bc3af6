"""Read a `postgresql://` URL as libpq does, without ever quoting it: it may hold a password."""

import re
from urllib.parse import unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from towerwatch_server.errors import StartupError

Parameters = dict[str, str]

_UNREADABLE = (
    "The database URL must be postgresql://USER:PASSWORD@HOST:PORT/NAME, with only libpq's "
    "parameters after a `?`."
)


def parameters_of(url: str) -> Parameters:
    # libpq would end a password at a bare `@` or `/`, and name the rest in an error, as the host.
    rest = url.partition("://")[2]
    login = re.split(r"\?\w+=", rest)[0].rpartition("@")[0]
    user, _, password = login.partition(":")
    address = rest[len(login) :].removeprefix("@")
    try:
        parsed = conninfo_to_dict(f"postgresql://{address}")
    except (psycopg.ProgrammingError, UnicodeError):
        raise StartupError(_UNREADABLE) from None
    found = {"user": unquote(user), "password": unquote(password)} | {
        name: str(value) for name, value in parsed.items()
    }
    if not re.fullmatch("[0-9,]*", found.get("port", "")):
        raise StartupError(_UNREADABLE)
    return {name: value for name, value in found.items() if value}


def described(parameters: Parameters) -> str:
    user, host, port, name = (parameters.get(key, "") for key in ("user", "host", "port", "dbname"))
    return f"postgresql://{user and f'{user}@'}{host}{port and f':{port}'}/{name}"
