"""`towerwatch.Client`: queue runs on a server, and find them."""

from collections.abc import Mapping
from typing import Any, Self

from towerwatch.api import Api, route
from towerwatch.connection import chosen_server
from towerwatch.run import Run
from towerwatch.tracking import values
from towerwatch.wire import runs as wire


class Client:
    """A connection to the server at `url`: by default `TOWERWATCH_SERVER`, or the local one.

    `token` is by default `TOWERWATCH_TOKEN`.

    Its calls wait for the server, and raise `TowerwatchError` if it is away or refuses.
    """

    def __init__(self, url: str | None = None, token: str | None = None) -> None:
        self._api = Api(chosen_server(url), token)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"towerwatch.Client({self._api.server!r})"

    def close(self) -> None:
        """Close its connections. The runs that it has returned use them too."""
        self._api.close()

    def submit(
        self,
        spec: Mapping[str, Any],
        *,
        project: str = "default",
        name: str | None = None,
        group: str | None = None,
        tags: Mapping[str, object] | None = None,
        notes: str = "",
        priority: int = 0,
        preemptible: bool = True,
    ) -> Run:
        """Queue a run of this spec, of which only `dataset` is required."""
        if not isinstance(spec, Mapping):
            raise TypeError(f"The spec must be a dict such as {{'dataset': 'digits'}}: {spec!r}")
        request = {
            "spec": values.plain(spec),
            "project": project,
            "name": name,
            "group": group,
            "tags": {
                key: text for key, text in values.tags(tags or {}).items() if text is not None
            },
            "notes": notes,
            "priority": priority,
            "preemptible": preemptible,
        }
        return Run(self._api, self._api.create("/runs", wire.RunBrief, request))

    def run(self, id: str) -> Run:
        """The run with this id, or with the only id that starts so."""
        return Run(self._api, self._api.get(route("runs", id), wire.RunBrief))

    def runs(
        self,
        project: str | None = None,
        *,
        state: str | None = None,
        filter: str | None = None,
        sort: str | None = None,
        limit: int | None = None,
    ) -> list[Run]:
        """Every run that matches, newest first, or the first `limit` in the order of `sort`.

        `filter` is as in "metrics.`val/loss` < 0.3 and params.seed = 1". `sort` is one such key,
        with a `-` before it for descending. `state` may name several, with commas between.
        """
        query = {"project": project, "state": state, "filter": filter, "sort": sort}
        found = self._api.items("/runs", wire.RunBrief, limit, **query)
        return [Run(self._api, one) for one in found]
