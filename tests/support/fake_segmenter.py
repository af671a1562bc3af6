"""What a fake worker's attempt reports for volumes. The masks are the test's own choice."""

import numpy as np

from tests.support.server import checked
from tests.support.volumes import store_cases
from towerwatch.formats.confusion_cells import cells_of
from towerwatch.formats.scored_cases import ScoredCases
from towerwatch.formats.segmented_item import write_item
from towerwatch.formats.volumes import encode_mask
from towerwatch.wire import reports
from towerwatch.wire.card import SegmenterCard
from towerwatch.wire.predictions import PredictionItem
from towerwatch.wire.volume_steps import Windows
from towerwatch.wire.volumes import Structure

VOXELS = [[9_000_000_000, 2_000_000, 0], [1_000_000, 30_000_000, 500], [40_000, 0, 160_000]]


def add_volumes(api, worker, cases, train, name="scans", volumes=None, **facts):
    """`facts` and `volumes` replace what the import found."""
    upload = checked(api.post("/uploads", content=b"an archive"))
    api.write("/datasets", {"name": name, "upload": upload["id"]})
    attempt = worker.claim()
    files = store_cases(attempt.put, cases, train)
    facts["volumes"] = files.facts.volumes.model_copy(update=volumes)
    files = files.model_copy(update={"facts": files.facts.model_copy(update=facts)})
    written = [reports.ShardWritten(file=shard) for shard in files.shards]
    attempt.report(*written, reports.Imported(**dict(files)))
    attempt.end()


def score_epoch(attempt, masks, dice, losses=None, **metrics):
    """`masks` and `dice` have an entry for each validation case, and `dice` one for each class."""
    attempt.train_epoch()
    facts = attempt.job.dataset.facts
    macro = np.nanmean(dice).item()
    metrics |= {"train/loss": 0.5, "train/macro_dice": 0.25, "train/micro_dice": 0.375}
    metrics |= {"train/learning_rate": 0.125, "val/loss": 1 - macro, "val/accuracy": 0.99}
    metrics |= {"val/macro_dice": macro, "val/micro_dice": 0.75, "val/region_dice/whole": 0.5}
    metrics |= {f"val/dice/{name}": macro for name in facts.classes[1:]}
    card = SegmenterCard(
        **attempt.card_fields(metrics), task="segmentation", label_values=[0, 1, 4],
        modalities=["t1"], preprocessing=[], postprocessing=[], tta="none",
        windows=Windows(smallest=[], largest=[], multiple=1, overlap=0, sigma=1, meaning=""),
    )  # fmt: skip
    cases, stored = _put_cases(attempt, masks, dice, losses)
    confusion = np.pad(VOXELS, (0, len(facts.classes) - len(VOXELS))).tolist()
    return attempt.score(metrics, confusion=confusion, card=card, cases=cases, masks=stored)


def evaluate_cases(attempt, masks, dice):
    cases, stored = _put_cases(attempt, masks, dice, None)
    cells = cells_of(VOXELS)
    attempt.report(reports.Evaluated(metrics={}, confusion=cells, examples=cases, masks=stored))
    return attempt


def segment(attempt, index, source, mask=None):
    """Without a mask, the item is an error."""
    item = PredictionItem(index=index, source=source, error="It is text.")
    if mask is not None:
        found = Structure(name="bright", value=1, voxels=0, volume_ml=0, section=None)
        item = PredictionItem(index=index, source=source, shape=[4, 5, 6], structures=[found])
    files = {
        "items": attempt.put_written(lambda file: write_item(file, item)),
        "csv": attempt.put(f"row {index}\n".encode()),
        "mask": mask and attempt.put(mask),
    }
    attempt.report(reports.Predicted(first=index, count=1, errors=int(mask is None), **files))


def _put_cases(attempt, masks, dice, losses):
    first, dice = attempt.job.dataset.facts.splits["train"], np.array(dice, float)
    indices, encoded = np.arange(len(masks)) + first, [encode_mask(mask) for mask in masks]
    macro = np.nanmean(dice, axis=1)
    cases = ScoredCases(
        sources=[f"<b>case_{n}</b>" for n in indices],
        regions=["whole"],
        indices=indices,
        losses=1 - macro if losses is None else np.array(losses, float),
        accuracies=np.full(len(masks), 0.99),
        macro_dice=macro,
        micro_dice=macro / 2,
        class_dice=dice,
        region_dice=dice[:, :1],
        shapes=np.array([mask.shape for mask in masks]),
        worst_slices=np.array([np.array(mask.shape) // 3 for mask in masks]),
        mask_ends=np.cumsum([len(mask) for mask in encoded]),
    )
    return attempt.put_written(cases.write), attempt.put(b"".join(encoded))
