"""What is wrong with a spec that only its fields together, or its data set, can tell."""

from collections.abc import Iterator

from towerwatch.spec.models import KerasApplication, ResolvedConvnet, ResolvedResnetV2
from towerwatch.spec.schema import ResolvedSpec
from towerwatch.spec.timeline import first_position, learning_rate
from towerwatch.wire.base import FieldError
from towerwatch.wire.datasets import DatasetFacts

_Conflicts = Iterator[tuple[str, str]]

_LEAST_SIDES = {"InceptionV3": 75, "Xception": 71}
_LEAST_SIDE = 32
_LEAST_SHARE_OF_RATE = 1e-4


class SpecError(ValueError):
    def __init__(self, errors: list[FieldError]) -> None:
        super().__init__("; ".join(f"{error.field}: {error.message}" for error in errors))
        self.errors = errors


def refuse_conflicts(spec: ResolvedSpec, facts: DatasetFacts) -> None:
    found = [*_in_batches(spec, facts), *_in_xla(spec), *_in_model(spec), *_in_rest(spec, facts)]
    if found:
        raise SpecError([FieldError(field=field, message=message) for field, message in found])


def refuse_spent_schedule(spec: ResolvedSpec) -> None:
    """A fork's reply shows its rate. A run from a late `start_step` would just learn nothing."""
    first, total = first_position(spec), spec.schedule.total_steps
    rate = learning_rate(spec, first)
    if first.step and total and rate < spec.optimizer.learning_rate * _LEAST_SHARE_OF_RATE:
        message = (
            f"at step {first.step} of the schedule's {total}, the rate is down to {rate:.3g}. "
            "Raise `schedule.total_steps`, or leave this out to begin the schedule again"
        )
        raise SpecError([FieldError(field="init.start_step", message=message)])


def _in_batches(spec: ResolvedSpec, facts: DatasetFacts) -> _Conflicts:
    if spec.batch_size < spec.towers:
        yield (
            "batch_size",
            f"{spec.batch_size} examples cannot be shared among {spec.towers} towers",
        )
    if spec.batch_norm == "per_tower" and spec.batch_size > facts.splits["train"]:
        message = (
            f"per-tower batch norm drops a ragged batch, and the {facts.splits['train']} "
            f"training examples do not fill one of {spec.batch_size}"
        )
        yield "batch_size", message


def _in_xla(spec: ResolvedSpec) -> _Conflicts:
    if spec.xla and spec.deterministic:
        yield "xla", "XLA has no deterministic gradient for max pooling; leave `deterministic` out"
    if spec.xla and spec.towers > 1 and spec.batch_norm == "synchronized":
        yield "xla", "XLA cannot synchronize batch norm across towers; set `batch_norm: per_tower`"


def _in_model(spec: ResolvedSpec) -> _Conflicts:
    side = min(spec.input.size)
    match spec.model:
        case ResolvedConvnet(stages=stages) if side < 2**stages:
            yield "model.stages", f"{stages} halvings leave nothing of {side} pixels"
        case ResolvedResnetV2(width=width, se_ratio=ratio, head=head):
            if ratio > 4 * width:
                yield "model.se_ratio", f"it leaves none of the first stage's {4 * width} channels"
            if head == "cosine" and spec.loss.prior is not None:
                yield "loss.prior", "it sets the bias of the logits, and the cosine head has none"
        case KerasApplication(application=application):
            if side < (least := _LEAST_SIDES.get(application, _LEAST_SIDE)):
                yield "input.size", f"{application} needs at least {least} pixels a side"
            if spec.input.channels != 3:
                yield "input.channels", "Keras's applications take 3; grey pictures are repeated"


def _in_rest(spec: ResolvedSpec, facts: DatasetFacts) -> _Conflicts:
    if spec.checkpoints.metric == "val/top5_accuracy" and len(facts.classes) <= 5:
        message = f"top-5 accuracy needs more than 5 classes, and there are {len(facts.classes)}"
        yield "checkpoints.metric", message
    if spec.validation.tta == "ten_crop" and spec.validation.crop == 1:
        yield "validation.crop", "ten crops of the whole picture are all the same; lower this"
    if spec.init and spec.max_steps is not None and spec.max_steps <= spec.init.start_step:
        yield "max_steps", f"steps count on from `init.start_step`, {spec.init.start_step}"
