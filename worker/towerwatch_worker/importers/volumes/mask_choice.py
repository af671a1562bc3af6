"""Tell the masks in a case's folder from its images, and choose the one that is its truth."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np

from towerwatch.modalities import modality_key
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.examples import some_of
from towerwatch_worker.importers.members import Name
from towerwatch_worker.volumes.case_files import TRUTH_WORDS, CaseFiles, stem
from towerwatch_worker.volumes.nifti import Scan, ScanError

_MOST_VALUES = 32
"""Of a file that is taken for a mask whatever its name. An image has hundreds."""
_FILES_ASKED = 3
_SAMPLE_STEP = 101


def is_named_as_mask(key: str) -> bool:
    """True also of `seg_rater2` and `mask1`."""
    return not set(_words(key)).isdisjoint(TRUTH_WORDS)


def usual_truths(cases: Sequence[CaseFiles], inputs: Collection[str]) -> list[Name | None]:
    """For each case. `inputs` are the `modality_key`s that were asked for, and so are no truth."""
    masks = [
        {k: f for k, f in c.images.items() if is_named_as_mask(k) and modality_key(k) not in inputs}
        for c in cases
    ]
    counts = Counter(key for own in masks for key in own)
    if all(len(own) < 2 for own in masks) and set(counts.values()) <= {1}:
        return [next(iter(own.values()), None) for own in masks]
    usual = min((key for key, n in counts.items() if 2 * n >= max(counts.values())), key=_rank)
    if rivals := sorted(key for key in counts if key != usual and _rank(key) <= _rank(usual)):
        first, second = sorted((usual, rivals[0]), key=_rank)
        raise JobError(
            f"Both {first} and {second} could be a case's truth. Give each case a folder, "
            f"and set mask to the one with all its structures, as in `--mask {first}`."
        )

    def misnamed(own: dict[str, Name]) -> Name | None:
        """As one is in BraTS 2020. A `mask` is more likely to outline the brain."""
        key = next(iter(own), "")
        return own[key] if len(own) == counts[key] == 1 and "mask" not in _words(key) else None

    return [own.get(usual) or misnamed(own) for own in masks]


def named_truths(cases: Sequence[CaseFiles], mask: str) -> list[Name | None]:
    """For each case. The end of a name counts only if no file has the whole of it."""
    name = stem((mask,)).lower()
    ending = re.compile(f".*[-_. ]{re.escape(name)}")
    whole = [[f for k, f in c.images.items() if name in (k, stem(f).lower())] for c in cases]
    ends = [[f for f in c.images.values() if ending.fullmatch(stem(f).lower())] for c in cases]
    found = whole if any(whole) else ends
    if not any(found):
        keys = {key or stem(file) for case in cases for key, file in case.images.items()}
        raise JobError(
            f"mask is {mask!r}, and the NIfTI files in the cases' folders are named "
            f"{some_of(keys, 12) or 'nothing'}. Choose among these."
        )
    if several := next((own for own in found if len(own) > 1), None):
        raise JobError(
            f"mask is {mask!r}, which fits both {several[0][-1]} and {several[1][-1]} in one "
            "folder. Give each case a folder, or give more of the name."
        )
    return [next(iter(own), None) for own in found]


def keys_of_masks(
    cases: Sequence[CaseFiles], inputs: Collection[str], read: Callable[[Name], Scan]
) -> set[str]:
    """Those of the images whose voxels give them away. Numbered channels are always meant."""
    if all(len(case.images) < 2 for case in cases):
        return set()
    files = defaultdict(list)
    for case in cases:
        for key, file in case.images.items():
            files[key].append(file)
    asked = (key for key in files if not key.isdecimal() and modality_key(key) not in inputs)
    found = {key for key in asked if _are_masks(files[key], read)}
    return found if len(found) < len(files) else set()


def _are_masks(files: Iterable[Name], read: Callable[[Name], Scan]) -> bool:
    """A blank file may be either, and a damaged one is for its case to report."""
    seen = 0
    for file in files:
        try:
            values = read(file).channels[0].ravel("K")
        except ScanError:
            continue
        if (
            len(np.unique(values[::_SAMPLE_STEP])) > _MOST_VALUES
            or (count := len(np.unique(values))) > _MOST_VALUES
        ):
            return False
        if (seen := seen + (count > 1)) == _FILES_ASKED:
            break
    return seen > 0


def _words(key: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", key.casefold())


def _rank(key: str) -> tuple[int, bool, bool]:
    """`seg`, then `tumour_seg`, then `seg_rater2`, and then the next word."""
    word = next(word for word in TRUTH_WORDS if word in _words(key))
    return TRUTH_WORDS.index(word), key != word, not key.endswith(word)
