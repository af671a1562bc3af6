"""Group the names of files into cases and modalities, for an import and for a prediction."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from towerwatch.modalities import modality_key

Name = tuple[str, ...]
"""Folders, then the file."""

WHOLE = ""
"""The key of a file that holds all of its case's modalities."""
TRUTH_WORDS = (
    *("seg", "segm", "segmentation", "dseg", "aseg"),
    *("label", "labels", "truth", "gt", "mask"),
)
"""The surest first: a `mask` beside a `seg` outlines the brain."""

_EXTENSION = re.compile(r"(\.nii)?(\.gz)?$", re.IGNORECASE)
_NUMBERED = re.compile(r"(.+)_(\d{4})")
SEPARATORS = "_-. "


@dataclass(frozen=True)
class CaseFiles:
    name: str
    folder: Name
    images: dict[str, Name] = field(default_factory=dict)
    """By the modality as the file spells it, by its `channel_key`, or under `WHOLE`."""
    repeats: list[Name] = field(default_factory=list)
    """Files whose place another has taken, as `t1.nii.gz` beside `t1.nii`."""

    def add(self, key: str, file: Name) -> None:
        if self.images.setdefault(key, file) != file:
            self.repeats.append(file)

    @property
    def numbered(self) -> set[str]:
        return {key for key in self.images if key.isdecimal()}

    def image(self, modality: str) -> Name | None:
        """Under any of its spellings."""
        alike = (f for key, f in self.images.items() if modality_key(key) == modality_key(modality))
        return self.images.get(modality) or next(alike, None)


def stem(file: Name) -> str:
    return _EXTENSION.sub("", file[-1], count=1)


def has_nifti_suffix(file: Name) -> bool:
    return file[-1].lower().endswith((".nii", ".nii.gz"))


def channel_key(number: int) -> str:
    return f"{number:04}"


def cases_by_suffix(files: Iterable[Name], whole: Collection[Name] = ()) -> list[CaseFiles]:
    """`a_0000` and `a_0001` are two channels of `a`, unless `whole` has them as cases."""
    keyed = []
    for file in files:
        match = None if file in whole else _NUMBERED.fullmatch(stem(file))
        keyed.append((match[1], match[2], file) if match else (stem(file), WHOLE, file))
    return gathered(keyed)


def cases_by_folder(files: Iterable[Name]) -> list[CaseFiles]:
    """Each folder is a case. What its files' names do not share says what they hold."""
    folders = defaultdict(list)
    for file in files:
        folders[file[:-1]].append(file)
    keyed = []
    for folder, own in folders.items():
        stems = [stem(file) for file in own]
        shared = os.path.commonprefix(stems)  # noqa: RUF071 (they are no paths)
        # An image may be named for the case alone: `a` beside `a_seg`.
        if not (len(stems) > 1 and shared in stems and rest_of(max(stems), shared)):
            shared = shared[: max(0, *map(shared.rfind, SEPARATORS))]
        name = folder[-1] if folder else shared or "case"
        for text, file in zip(stems, own, strict=True):
            rests = (rest_of(text, prefix) for prefix in sorted((name, shared), key=len))
            key = next((rest for rest in rests if rest is not None), text)
            keyed.append((name, key.lower(), file))
    return gathered(keyed)


def rest_of(text: str, prefix: str) -> str | None:
    """What follows the prefix and a separator."""
    rest = text[len(prefix) :]
    is_prefix = prefix and text.lower().startswith(prefix.lower()) and rest[:1] in SEPARATORS
    return rest[1:] if is_prefix else None


def gathered(keyed: Iterable[tuple[str, str, Name]]) -> list[CaseFiles]:
    """From rows of a case's name, a key and a file."""
    cases: dict[tuple[Name, str], CaseFiles] = {}
    for name, key, file in sorted(keyed):
        cases.setdefault((file[:-1], name), CaseFiles(name, file[:-1])).add(key, file)
    return sorted(cases.values(), key=lambda case: (case.folder, case.name))
