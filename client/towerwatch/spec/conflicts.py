"""What is wrong with a spec that only its fields together, or its data set, can tell."""

from towerwatch.spec.drafts import Conflicts, refuse, refuse_any
from towerwatch.spec.models import KerasApplication, Plugin, ResolvedConvnet, ResolvedResnetV2
from towerwatch.spec.schema import ResolvedSpec
from towerwatch.spec.timeline import first_position, learning_rate
from towerwatch.spec.volume_models import Fcn3d, VaeUnet3d, VolumeModel
from towerwatch.wire.datasets import DatasetFacts

_LEAST_SIDES = {"InceptionV3": 75, "Xception": 71}
_LEAST_SIDE = 32
_LEAST_SHARE_OF_RATE = 1e-4


def refuse_conflicts(spec: ResolvedSpec, facts: DatasetFacts) -> None:
    of_task = _in_segmenter(spec) if facts.volumes else _in_model(spec)
    refuse_any([*_in_batches(spec, facts), *_in_xla(spec), *of_task, *_in_rest(spec, facts)])


def refuse_spent_schedule(spec: ResolvedSpec) -> None:
    """A fork's reply shows its rate. A run from a late `start_step` would just learn nothing."""
    first, total = first_position(spec), spec.schedule.total_steps
    rate = learning_rate(spec, first)
    if first.step and total and rate < spec.optimizer.learning_rate * _LEAST_SHARE_OF_RATE:
        message = (
            f"at step {first.step} of the schedule's {total}, the rate is down to {rate:.3g}. "
            "Raise `schedule.total_steps`, or leave this out to begin the schedule again"
        )
        refuse("init.start_step", message)


def _in_batches(spec: ResolvedSpec, facts: DatasetFacts) -> Conflicts:
    if spec.batch_size < spec.all_towers:
        yield (
            "batch_size",
            f"{spec.batch_size} examples cannot be shared among {spec.all_towers} towers",
        )
    if spec.batch_norm == "per_tower" and spec.batch_size > facts.splits["train"]:
        message = (
            f"per-tower batch norm drops a ragged batch, and the {facts.splits['train']} "
            f"training examples do not fill one of {spec.batch_size}"
        )
        yield "batch_size", message


def _in_xla(spec: ResolvedSpec) -> Conflicts:
    if spec.xla and spec.deterministic:
        yield "xla", "XLA has no deterministic gradient for max pooling; leave `deterministic` out"
    synchronizes = spec.batch_norm == "synchronized" and not isinstance(spec.model, VolumeModel)
    if spec.xla and spec.all_towers > 1 and synchronizes:
        yield "xla", "XLA cannot synchronize batch norm across towers; set `batch_norm: per_tower`"


def _in_model(spec: ResolvedSpec) -> Conflicts:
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


def _in_segmenter(spec: ResolvedSpec) -> Conflicts:
    model, loss, window = spec.model, spec.loss, spec.validation.window or []
    if isinstance(model, VolumeModel):
        for field, sides in {"input.size": spec.input.size, "validation.window": window}.items():
            if any(side % model.multiple for side in sides):
                near = [max(1, round(side / model.multiple)) * model.multiple for side in sides]
                yield field, f"this model needs multiples of {model.multiple}, such as {near}"
                break
    if isinstance(model, Plugin) and window != spec.input.size:
        yield "validation.window", "a plug-in is built for `input.size`, and takes no other"
    has_vae = isinstance(model, VaeUnet3d) and bool(model.vae)
    if has_vae != (loss.name == "dice_vae"):
        message = (
            "`dice_vae` and a `vae_unet3d` with its `vae` each need the other. To add or drop the "
            "branch in a trained model, start a new run from it with `init`"
        )
        yield "loss.name", message
    if isinstance(model, Fcn3d) and loss.prior is not None:
        yield "loss.prior", "it sets the bias of the logits, and fcn3d has none"
    for field in ("label_smoothing", "class_weights"):
        if loss.name.startswith("dice") and getattr(loss, field):
            yield f"loss.{field}", f"it belongs to cross_entropy or focal, not to {loss.name}"


def _in_rest(spec: ResolvedSpec, facts: DatasetFacts) -> Conflicts:
    if spec.checkpoints.metric == "val/top5_accuracy" and len(facts.classes) <= 5:
        message = f"top-5 accuracy needs more than 5 classes, and there are {len(facts.classes)}"
        yield "checkpoints.metric", message
    if spec.validation.tta == "ten_crop" and spec.validation.crop == 1:
        yield "validation.crop", "ten crops of the whole picture are all the same; lower this"
    if spec.init and spec.max_steps is not None and spec.max_steps <= spec.init.start_step:
        yield "max_steps", f"steps count on from `init.start_step`, {spec.init.start_step}"
