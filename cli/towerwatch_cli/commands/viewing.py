"""`towerwatch runs`, `show`, `logs`, `workers` and `queue`: the commands that only look."""

from typing import Annotated

from towerwatch.api import Api, route
from towerwatch.connection import RefusedError
from towerwatch.wire.inferences import NOUNS
from towerwatch.wire.queue import Gpu, Job, QueuedJob, Worker
from towerwatch.wire.runs import Attempt, Run, RunBrief
from towerwatch.wire.warm_start import WarmStart
from towerwatch_cli.findings import described, findings_of
from towerwatch_cli.following import print_log
from towerwatch_cli.groups import Commands
from towerwatch_cli.options import Connected, Json, RunId, list_limit, option
from towerwatch_cli.output import print_fields, print_json, print_table, say
from towerwatch_cli.scores import score_columns

app = Commands()


@app.command()
def runs(
    api: Connected,
    project: Annotated[str | None, option("--project", "Only this project's.")] = None,
    state: Annotated[str | None, option("--state", "Only these, such as queued,running.")] = None,
    search: Annotated[
        str | None, option("--search", "Words in the name, group or notes, or an id.", "-q")
    ] = None,
    filter: Annotated[str | None, option("--filter", "Such as: params.epochs > 5")] = None,
    sort: Annotated[str | None, option("--sort", "Such as: -best.`val/accuracy`")] = None,
    trash: Annotated[bool, option("--trash", "List the trash instead.")] = False,
    limit: Annotated[int, list_limit("List no more than this.", min=1)] = 50,
    json: Json = False,
) -> None:
    """List runs, newest first."""
    query = {"project": project, "state": state, "q": search, "filter": filter, "sort": sort}
    found = api.items("/runs", RunBrief, limit, trash=trash, **query)
    if json:
        return print_json(found)
    scores = score_columns([run.best.metrics if run.best else {} for run in found], "val/")
    header = ("ID", "NAME", "STATE", "STEP", "BEST", *scores, "CREATED", "WHY")
    rows = (
        (
            run.id[:8],
            run.name,
            run.state,
            _progress(run),
            run.best and f"{run.best.metric}={run.best.value:.4g}",
            *own,
            run.created_at,
            run.state_reason or _warnings(run),
        )
        for run, *own in zip(found, *scores.values(), strict=True)
    )
    narrowed = trash or any(query.values())
    empty = "No run matches." if narrowed else "No runs yet: towerwatch submit --set dataset=NAME"
    return print_table(header, rows, empty)


@app.command()
def show(api: Connected, run: RunId, json: Json = False) -> None:
    """Show a run: its state, attempts, latest metrics and params, and last its findings."""
    found = api.get(route("runs", run), Run)
    if json:
        return print_json(found)
    best, parent = found.best, found.parent
    print_fields(
        [
            ("id", found.id),
            ("name", found.name),
            ("project", found.project),
            ("page", f"{api.server}/#/runs/{found.id}"),
            ("state", found.state + ", in the trash" * bool(found.deleted_at)),
            ("reason", found.state_reason),
            ("step", _progress(found)),
            ("best", best and f"{best.metric} {best.value:.4g} at epoch {best.epoch}"),
            ("forked from", parent and f"{parent.run[:8]} at step {parent.step}"),
            ("init", _warm_start(api, found)),
            ("notes", found.notes or None),
            *((f"attempt {attempt.number}", _story(attempt)) for attempt in found.attempts),
            *((name, summary.last) for name, summary in found.summary.items()),
            *((f"params.{name}", value) for name, value in found.params.items()),
            *((f"tags.{name}", value) for name, value in found.tags.items()),
        ]
    )
    for finding in findings_of(api, found):
        say("\n".join(["", *described(api, found, finding)]))
    return None


@app.command()
def logs(
    api: Connected,
    run: RunId,
    follow: Annotated[bool, option("--follow", "Go on until the run ends.", "-f")] = False,
) -> None:
    """Print a run's log."""
    print_log(api, api.get(route("runs", run), Run), follow_to_end=follow)


@app.command()
def workers(api: Connected, json: Json = False) -> None:
    """List the workers' devices, and what each is doing."""
    found = api.items("/workers", Worker)
    if json:
        return print_json(found)
    rows = []
    for worker in found:
        state = "online" if worker.online else "offline"
        idle = f"no jobs: {worker.unavailable}" if worker.unavailable else "idle"
        on_cpu = ", ".join(_title(job) for job in worker.jobs if not job.gpus)
        rows.append((worker.name, state, f"CPU ({worker.cpu_slots} at once)", on_cpu or idle))
        rows += [
            (worker.name, state, f"GPU {gpu.index} ({gpu.name})", _use_of(gpu, worker) or idle)
            for gpu in worker.gpus
        ]
        rows += [(worker.name, state, "data root", root) for root in worker.data_roots]
        rows += [(worker.name, state, "model", model) for model in worker.models]
        if worker.peer_address:
            rows.append((worker.name, state, "peer address", worker.peer_address))
    header = ("WORKER", "STATE", "DEVICE", "DOING")
    return print_table(header, rows, "No workers. Start one: towerwatch worker")


@app.command()
def queue(api: Connected, json: Json = False) -> None:
    """List the waiting jobs in order, each with what it waits for."""
    jobs = api.items("/queue", QueuedJob)
    if json:
        return print_json(jobs)
    rows = (
        (job.run[:8] if job.run else job.kind, _title(job), job.submitter, job.priority, job.reason)
        for job in jobs
    )
    return print_table(("RUN", "NAME", "SUBMITTER", "PRIORITY", "WHY"), rows, "Nothing waits.")


def _progress(run: RunBrief) -> str:
    return str(run.step) if run.total_steps is None else f"{run.step}/{run.total_steps}"


def _warnings(run: RunBrief) -> str:
    return ", ".join(one.kind for one in run.findings if one.severity != "info")


def _warm_start(api: Api, run: Run) -> str | None:
    if run.spec is None or run.spec.init is None:
        return None
    try:
        start = api.get(route("runs", run.id, "warm-start"), WarmStart)
    except RefusedError:
        return "not loaded"
    counts = f"{len(start.loaded)} loaded, {len(start.fresh)} fresh, {len(start.unused)} unused"
    return f"{counts}, from {start.origin}"


def _title(job: Job) -> str:
    if job.id is not None and (job.kind == "predict" or job.kind == "evaluate"):
        return f"{NOUNS[job.kind]} {job.id[:8]} with {job.name}"
    return job.name


def _story(attempt: Attempt) -> str:
    workers = " and ".join([attempt.worker, *(partner.worker for partner in attempt.partners)])
    parts = [f"on {workers} from step {attempt.start_step}: {attempt.outcome or 'running'}."]
    return " ".join([*parts, attempt.reason or "", *attempt.inexact_reasons])


def _use_of(gpu: Gpu, worker: Worker) -> str | None:
    holder = next((_title(job) for job in worker.jobs if gpu.index in job.gpus), None)
    return holder or gpu.unavailable
