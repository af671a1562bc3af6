"""Turn the failures that a person can act on into a plain line and an exit status."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from towerwatch.connection import TowerwatchError, UnavailableError, UnreachableError
from towerwatch_cli.output import remark
from towerwatch_cli.redaction import without_secrets


@contextmanager
def reported_plainly() -> Iterator[None]:
    try:
        yield
    except UnreachableError as error:
        advice = "Start one with `towerwatch up`, or name another with --server."
        _fail(str(error) if isinstance(error, UnavailableError) else f"{error}\n{advice}")
    except TowerwatchError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    except UnicodeEncodeError:
        _fail("An argument holds bytes that are not UTF-8 text.")


def _fail(message: str) -> NoReturn:
    remark(without_secrets(message))
    sys.exit(1)
