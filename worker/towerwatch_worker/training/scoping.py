"""Pick variables or layers by the scopes in a spec."""

from collections.abc import Collection, Sequence

from towerwatch.spec.scopes import in_scope
from towerwatch_worker.child.context import JobError

_MOST_NAMED = 12


def select(
    paths: Collection[str], scopes: Sequence[str], field: str, noun: str = "variable"
) -> set[str]:
    """A scope that holds nothing is an error, since it is nearly always a misspelt one."""
    chosen: set[str] = set()
    for scope in scopes:
        if not (held := {path for path in paths if in_scope(path, scope)}):
            roots = list(dict.fromkeys(path.partition("/")[0] for path in paths))
            if len(roots) > _MOST_NAMED:
                roots[_MOST_NAMED // 2 : -_MOST_NAMED // 2] = ["..."]
            raise JobError(
                f"`{field}` has {scope!r}, and the model has no {noun} in that scope. "
                f"Its outermost scopes are {', '.join(roots)}."
            )
        chosen |= held
    return chosen
