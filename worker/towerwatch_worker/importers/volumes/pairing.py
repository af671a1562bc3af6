"""Pair NIfTI images with their masks by name, in either layout."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Self

from towerwatch.modalities import modality_key
from towerwatch.wire.datasets import Split
from towerwatch_worker.importers.members import Name
from towerwatch_worker.importers.split_names import split_of_folders
from towerwatch_worker.importers.volumes.mask_choice import (
    is_named_as_mask,
    named_truths,
    usual_truths,
)
from towerwatch_worker.volumes.case_files import (
    TRUTH_WORDS,
    CaseFiles,
    cases_by_folder,
    cases_by_suffix,
    stem,
)

_FOLDER = re.compile(r"(?:(?P<images>images?)|labels?|masks?)_?(?P<split>tr|ts|val?)?", re.I)
_SPLITS: dict[str, Split] = {"tr": "train", "ts": "test", "va": "validation", "val": "validation"}
_ROLES = "|".join(sorted(("image", "img", "volume", *TRUTH_WORDS), key=len, reverse=True))
_ROLE = re.compile(f"^({_ROLES})(?![a-z])[-_. ]?|[-_. ]({_ROLES})$")


@dataclass(frozen=True)
class Pair:
    """It may lack its images or its mask."""

    files: CaseFiles
    mask: Name | None
    above: Name
    """The folders that may be named for a split."""
    split: Split | None = None
    other_masks: tuple[Name, ...] = ()

    @property
    def is_complete(self) -> bool:
        return bool(self.files.images and self.mask)

    def without(self, masks: Collection[str]) -> Self:
        """The images with these keys become `other_masks`."""
        images = dict(self.files.images)
        others = (*self.other_masks, *(images.pop(key) for key in masks if key in images))
        return replace(self, files=replace(self.files, images=images), other_masks=others)

    def split_within(self, wrapping: Name) -> Split:
        """Beside a `train` that wraps all labelled cases, there may be a `test` without masks."""
        is_inside = self.above[: len(wrapping)] == wrapping
        folders = self.above[len(wrapping) :] if is_inside else self.above[::-1]
        return self.split or split_of_folders(folders) or "train"


def decathlon_pairs(files: Iterable[Name]) -> list[Pair]:
    """From a folder of images and one of masks beside it, such as imagesTr and labelsTr."""
    groups: dict[tuple[Name, Split | None], tuple[list[Name], list[Name]]] = {}
    for file in files:
        for depth in reversed(range(len(file) - 1)):
            if match := _FOLDER.fullmatch(file[depth]):
                place = (*file[:depth], *file[depth + 1 : -1])
                split = _SPLITS.get((match["split"] or "").lower())
                images, masks = groups.setdefault((place, split), ([], []))
                (images if match["images"] else masks).append(file)
                break
    return [
        Pair(case, mask, place, split)
        for (place, split), (images, masks) in groups.items()
        for case, mask in _paired(images, masks)
    ]


def folder_pairs(files: Iterable[Name], mask: str | None, inputs: Collection[str]) -> list[Pair]:
    """A file that is named like a mask is an image only if `inputs` has its `modality_key`."""
    cases, pairs = cases_by_folder(files), []
    truths = named_truths(cases, mask) if mask else usual_truths(cases, inputs)
    for case, truth in zip(cases, truths, strict=True):
        images = {key: file for key, file in case.images.items() if file != truth}
        masks = {key for key in images if is_named_as_mask(key) and modality_key(key) not in inputs}
        pairs.append(Pair(replace(case, images=images), truth, case.folder[:-1]).without(masks))
    return pairs


def _paired(images: list[Name], masks: list[Name]) -> Iterable[tuple[CaseFiles, Name | None]]:
    by_case = defaultdict(list)
    for mask in masks:
        by_case[_bare(stem(mask))].append(mask)
    # With a mask `scan_0001`, the image `scan_0001` is a case and no channel.
    whole = {image for image in images if _bare(stem(image)) in by_case}
    cases: dict[str, CaseFiles] = {}
    for case in cases_by_suffix(images, whole):
        first = cases.setdefault(_bare(case.name), case)
        if first is not case:
            first.repeats.extend(case.images.values())
    for key, case in cases.items():
        own = by_case.pop(key, [])
        case.repeats.extend(own[1:])
        yield case, next(iter(own), None)
    for own in by_case.values():
        yield CaseFiles(stem(own[0]), own[0][:-1]), own[0]


def _bare(name: str) -> str:
    """Equal for `a` and `a_seg`, and for `volume-7` and `segmentation-7`."""
    return _ROLE.sub("", name.casefold())
