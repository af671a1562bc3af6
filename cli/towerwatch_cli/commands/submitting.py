"""`towerwatch submit` and `fork`: the two ways to queue a run."""

from typing import Annotated, Any

import typer

from towerwatch.api import Api, route
from towerwatch.connection import TowerwatchError
from towerwatch.spec.changes import merged, nested, value_at
from towerwatch.wire.runs import DryRun, Fork, Run
from towerwatch_cli import options
from towerwatch_cli.following import demand_success, follow_progress
from towerwatch_cli.groups import Commands
from towerwatch_cli.options import option
from towerwatch_cli.output import print_json, remark, say
from towerwatch_cli.spec_files import read_changes, read_spec, split_pair

app = Commands()


@app.command()
def submit(
    api: options.Connected,
    spec: Annotated[
        str | None, typer.Argument(help="A YAML or JSON file, or - for standard input.")
    ] = None,
    changes: options.Changes = None,
    follow: options.Follow = False,
    name: options.RunName = None,
    project: Annotated[str | None, option("--project", "The project to file it in.")] = None,
    group: Annotated[str | None, option("--group", "A label for runs that go together.")] = None,
    tags: Annotated[list[str] | None, option("--tag", "A tag.", metavar="KEY=VALUE")] = None,
    notes: Annotated[str | None, option("--notes", "What the run is for.")] = None,
    priority: options.Priority = None,
    not_preemptible: Annotated[
        bool, option("--not-preemptible", "Never interrupt it for another.")
    ] = False,
    submitter: options.Submitter = None,
    dry_run: Annotated[bool, option("--dry-run", "Only check it and fill in defaults.")] = False,
    json: options.Json = False,
) -> None:
    """Queue a run, and print its id."""
    if spec is None and not changes:
        raise TowerwatchError("Name a spec file, or at least a data set: --set dataset=NAME")
    if dry_run and follow:
        raise TowerwatchError("--dry-run queues nothing for --follow to follow.")
    request = _given(
        spec=merged(read_spec(spec), read_changes(changes or [])),
        name=name,
        project=project,
        group=group,
        tags=dict(split_pair(tag, "--tag", "owner=lab") for tag in tags or []),
        notes=notes,
        priority=priority,
        preemptible=not not_preemptible,
        submitter=submitter,
    )
    if value_at(request, "spec.init.file") is not None:
        from towerwatch_cli.init_files import uploaded  # NumPy and Pillow are slow to load.

        # Any other mistake should show before the upload, which may be long.
        api.post("/runs", DryRun, merged(request, nested("spec.init", None)), dry_run=True)
        request["spec"]["init"] = uploaded(api, request["spec"]["init"])
    if dry_run:
        print_json(api.post("/runs", DryRun, request, dry_run=True))
    else:
        _announce(api, api.create("/runs", Run, request), follow=follow, json=json)


@app.command()
def fork(
    api: options.Connected,
    run: options.RunId,
    checkpoint: Annotated[
        str, option("--checkpoint", "A checkpoint's id, best, latest, or start to begin anew.")
    ] = "latest",
    changes: options.Changes = None,
    follow: options.Follow = False,
    name: options.RunName = None,
    priority: options.Priority = None,
    submitter: options.Submitter = None,
    json: options.Json = False,
) -> None:
    """Go on from a checkpoint as a new run, with a changed spec."""
    request = _given(
        checkpoint=checkpoint,
        spec=read_changes(changes or []),
        name=name,
        priority=priority,
        submitter=submitter,
    )
    new = api.create(route("runs", run, "fork"), Fork, request)
    remark(f"It goes on from step {new.step}, at a learning rate of {new.next_learning_rate:.4g}.")
    _announce(api, new, follow=follow, json=json)


def _announce(api: Api, run: Run, *, follow: bool, json: bool) -> None:
    if not json:
        say(run.id)
    remark(f"Queued {run.name}: {api.server}/#/runs/{run.id}")
    if follow:
        run = follow_progress(api, run)
    if json:
        print_json(run)
    if follow:
        demand_success(api, run)


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
