"""`towerwatch.track`: start a tracked run, or go on with one."""

import re
import uuid
from collections.abc import Mapping
from contextlib import closing
from datetime import UTC, datetime

from towerwatch.api import Api, route
from towerwatch.connection import TowerwatchError, UnreachableError, chosen_server, chosen_token
from towerwatch.tracking import exits, provenance, values
from towerwatch.tracking.journal import Journal
from towerwatch.tracking.leftovers import send_earlier_sessions
from towerwatch.tracking.run import TrackedRun
from towerwatch.tracking.sender import Sender
from towerwatch.tracking.spool import Header, Spool
from towerwatch.tracking.steps import Steps
from towerwatch.wire.runs import NewRun, RunBrief, RunChange


def track(
    project: str | None = None,
    name: str | None = None,
    params: object = None,
    tags: Mapping[str, object] | None = None,
    *,
    group: str | None = None,
    notes: str | None = None,
    server: str | None = None,
    token: str | None = None,
    resume: str | None = None,
    outage_seconds: float = 60,
) -> TrackedRun:
    """Start a run that this script trains. It does not wait for the server, which may be away.

    The run ends with its `with` block, with `finish()`, or else with the script.

    Args:
        project: By default `default`.
        name: By default the server makes one up.
        params: A dict, a dataclass or an argparse namespace.
        tags: Added to `command`, `git.commit` and `git.dirty`. None leaves one of those out.
        group: A label for runs that go together.
        notes: What the run is for.
        server: By default `TOWERWATCH_SERVER`, or the local one.
        token: By default `TOWERWATCH_TOKEN`. It is not written to the spool.
        resume: The id of a tracked run to go on with. This does ask the server, for its step.
        outage_seconds: At the run's end, how long an outage to sit through before leaving the
            rest on disk. With 0 the end does not wait at all.
    """
    if not isinstance(outage_seconds, int | float) or not outage_seconds >= 0:
        raise ValueError(f"`outage_seconds` must be 0 or more, and got {outage_seconds!r}.")
    server, token = chosen_server(server), chosen_token(token)
    labels = {"project": project, "name": name, "group": group, "notes": notes}
    change = values.checked(
        RunChange,
        **{key: value for key, value in labels.items() if value is not None},
        params=values.params({} if params is None else params),
        tags=values.tags(provenance.tags()) | values.tags({} if tags is None else tags),
    )
    if resume is None:
        run_id, steps = uuid.uuid4().hex, Steps(0)
        fields = change.model_dump(include={*labels}, exclude_unset=True)
        new = NewRun(id=run_id, started_at=datetime.now(UTC), **fields)
        request = new.model_dump(mode="json", exclude_unset=True)
        change = RunChange(params=change.params, tags=change.tags)
    else:
        (run_id, steps), request = _resumed(server, token, resume), None

    spool = Spool.create(Header(server=server, run=run_id, new=request))
    journal = Journal(spool.folder)
    # Apart from the run's creation, so that a refusal of these does not cost the run.
    journal.append("request", "params and tags", "PATCH", "", change.model_dump(exclude_unset=True))
    sender = Sender(spool, journal, outage_seconds, token)
    exits.watch(sender)
    return TrackedRun(run_id, f"{server}/#/runs/{run_id}", steps, journal, sender)


def _resumed(server: str, token: str | None, ref: str) -> tuple[str, Steps]:
    if not isinstance(ref, str) or not re.fullmatch("[0-9a-f]{1,32}", ref):
        raise ValueError(f"`resume` must be a run's id, or the start of one, and got {ref!r}.")
    whole = len(ref) == len(uuid.UUID(int=0).hex)
    try:
        with closing(Api(server, token)) as api:
            run_id = ref if whole else api.get(route("runs", ref), RunBrief).id
            send_earlier_sessions(run_id, server, token)
            run = api.get(route("runs", run_id), RunBrief)
    except UnreachableError:
        if whole:
            return ref, Steps(None)
        raise
    if run.kind != "tracked":
        raise TowerwatchError(f"{run.name} is a queued run, which only its worker reports for.")
    if run.deleted_at is not None:
        raise TowerwatchError(f"{run.name} is in the trash. Restore it first.")
    return run.id, Steps(run.step)
