"""Build the loop's parts for a job, bring them to its starting point, and report the start."""

import math

from towerwatch.spec.models import KerasApplication, Plugin, ResolvedModel
from towerwatch.spec.timeline import Position, first_position, last_step
from towerwatch.wire.files import AUGMENTED_SAMPLE
from towerwatch.wire.protocol import TrainJob
from towerwatch.wire.reports import FileWritten, Started
from towerwatch.wire.warm_start import WarmStart
from towerwatch_worker.child.context import JobContext
from towerwatch_worker.models.building import take_in_weights
from towerwatch_worker.tasks.registry import TASKS
from towerwatch_worker.training.autopsy import Autopsy
from towerwatch_worker.training.books import Books
from towerwatch_worker.training.checkpoints import Checkpoints
from towerwatch_worker.training.environment import inexact_reasons
from towerwatch_worker.training.feed import Feed
from towerwatch_worker.training.ledger import Ledger
from towerwatch_worker.training.likeness import require_alike
from towerwatch_worker.training.loop import Loop
from towerwatch_worker.training.network import Network
from towerwatch_worker.training.optimizer import Optimizer
from towerwatch_worker.training.progress import Progress
from towerwatch_worker.training.records import Records
from towerwatch_worker.training.series import Series
from towerwatch_worker.training.state import State
from towerwatch_worker.training.step import Step
from towerwatch_worker.training.towers import Towers
from towerwatch_worker.training.validation import Validation
from towerwatch_worker.training.watch import Watch
from towerwatch_worker.weights.stored import some
from towerwatch_worker.weights.warm_start import warm_start


def assemble(job: TrainJob, context: JobContext, towers: Towers) -> Loop:
    spec, facts = job.spec, job.dataset.facts
    require_alike(spec, towers, context.place)
    task = TASKS[facts.kind](spec, Records(job.dataset, context))
    with towers.strategy.scope():
        network = Network(spec, task, on_cpu=not context.devices.gpus)
        optimizer = Optimizer(spec.optimizer, network, towers)
    warmed = _warm(job, context, network, towers) if spec.init and not job.resume else None
    watch, ledger = Watch(spec.watch, network), Ledger(task, context)

    state = State(network, optimizer, watch, ledger)
    progress = Progress(position=first_position(spec))
    if job.resume:
        progress = state.restore(context.blob(job.resume.state))
    take_in_weights(network.model)
    progress.adapt(job.run, spec)
    _announce(job, context, towers, network, watch, progress, warmed)
    feed = Feed(task, spec, towers, context.devices.threads)
    _save_sample(context, feed, progress.position, spec.watch.sample_images)
    checkpoints = Checkpoints(job, context, task, state, task.export(network.twin.model))
    if job.resume is None:
        checkpoints.save_trial(progress)

    step = Step(spec, task, network, optimizer, watch, towers, progress.loss_scale)
    autopsy = Autopsy(task, network, towers)
    return Loop(
        job=job,
        context=context,
        crew=towers.crew,
        progress=progress,
        last_step=last_step(spec, facts.splits["train"], progress.position),
        feed=feed,
        step=step,
        validate=Validation(spec, task, network, towers, context),
        watch=watch,
        ledger=ledger,
        checkpoints=checkpoints,
        books=Books(context, progress, step, autopsy, ledger, Series(context.post)),
    )


def _warm(job: TrainJob, context: JobContext, network: Network, towers: Towers) -> WarmStart | None:
    """Only the first machine reads the weights, since a hub could give each of them others."""
    warmed = warm_start(job, context, network.weights) if context.reports else None
    if warmed:
        _warn_of_frozen_noise(warmed, network)
    for path, array in towers.crew.of_first(network.arrays()).items():
        network.weights[path].assign(array)
    return warmed


def _warn_of_frozen_noise(warmed: WarmStart, network: Network) -> None:
    fresh = (item.name for item in warmed.fresh if item.name not in network.trainable)
    if kernels := [path for path in fresh if len(network.weights[path].shape) > 1]:
        print(f"Warning: not loaded, and not in `trainable_scopes` either: {some(kernels)}.")


def _save_sample(context: JobContext, feed: Feed, start: Position, count: int) -> None:
    if count and context.reports:
        file = context.scratch / AUGMENTED_SAMPLE
        feed.sample(start, count).save(file)
        context.send(FileWritten(name=AUGMENTED_SAMPLE, file=context.attach(file)))


def _title(model: ResolvedModel) -> str:
    match model:
        case Plugin(plugin=name) | KerasApplication(application=name):
            return name
    return model.name


def _announce(
    job: TrainJob,
    context: JobContext,
    towers: Towers,
    network: Network,
    watch: Watch,
    progress: Progress,
    warmed: WarmStart | None,
) -> None:
    spec, facts, here = job.spec, job.dataset.facts, towers.environment
    started = Started(
        environment=here,
        inexact_reasons=inexact_reasons(job.resume.environment, here) if job.resume else [],
        layers=watch.layers(),
        variables=network.variables(),
        warm_start=warmed,
    )
    context.send(started)

    parameters = sum(math.prod(weight.shape) for weight in network.trainable.values())
    print(
        f"Training {_title(spec.model)} ({parameters:,} trainable parameters) on {spec.dataset}: "
        f"{facts.splits['train']:,} training and {facts.splits['validation']:,} validation "
        f"examples of {len(facts.classes)} classes, in batches of {spec.batch_size}."
    )
    machines = f" on each of {here.machines} machines" * (here.machines > 1)
    print(
        f"{here.towers} {here.device.upper()} tower{'s' * (here.towers > 1)}{machines} "
        f"({here.hardware}), {spec.precision}, TensorFlow {here.tensorflow}, Keras {here.keras}."
    )
    if job.resume:
        print(f"Resuming after step {progress.position.step}.")
    for reason in started.inexact_reasons:
        print(f"This is not an exact continuation. {reason}")
