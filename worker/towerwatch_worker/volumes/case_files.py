"""Group the names of files into cases and modalities, for an import and for a prediction."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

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
_SEPARATORS = "_-. "
_SPELLINGS = {"t1n": "t1", "t1w": "t1", "t1c": "t1ce", "t1gd": "t1ce", "t2w": "t2", "t2f": "flair"}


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


def modality_key(name: str) -> str:
    """Equal for the spellings of one modality in BraTS 2017 to 2023 and in the Decathlon."""
    return _SPELLINGS.get(name.casefold(), name.casefold())


def is_truth(key: str) -> bool:
    return re.split(f"[{re.escape(_SEPARATORS)}]", key)[-1].casefold() in TRUTH_WORDS


def cases_by_suffix(files: Iterable[Name], whole: Collection[str] = ()) -> list[CaseFiles]:
    """`a_0000` and `a_0001` are two channels of `a`, unless `whole` has them as cases' names."""
    keyed = []
    for file in files:
        match = None if stem(file) in whole else _NUMBERED.fullmatch(stem(file))
        keyed.append((match[1], match[2], file) if match else (stem(file), WHOLE, file))
    return _gathered(keyed)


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
        if not (len(stems) > 1 and shared in stems and _rest(max(stems), shared)):
            shared = shared[: max(0, *map(shared.rfind, _SEPARATORS))]
        name = folder[-1] if folder else shared or "case"
        for text, file in zip(stems, own, strict=True):
            rests = (_rest(text, prefix) for prefix in sorted((name, shared), key=len))
            key = next((rest for rest in rests if rest is not None), text)
            keyed.append((name, key.lower(), file))
    return _gathered(keyed)


def find_cases(files: Iterable[Name], modalities: Collection[str]) -> list[CaseFiles]:
    """The cases for a model that reads these modalities, in either layout. Masks are left out."""
    rest = {file for file in files if not is_truth(stem(file))}
    keyed, wanted = [], {modality_key(name) for name in modalities}
    for file in sorted(rest):
        text = stem(file)
        starts = [0, *(place + 1 for place, sign in enumerate(text) if sign in _SEPARATORS)]
        start = next((n for n in starts if modality_key(text[n:]) in wanted), None)
        if start is not None:
            name = text[: start - 1] if start else ("case", *file[:-1])[-1]
            keyed.append((name, text[start:].lower(), file))
            rest.remove(file)
    named = _gathered(keyed)
    prefixes = defaultdict(list)
    for case in named:
        bare = any(stem(file).lower() == key for key, file in case.images.items())
        prefixes[case.folder].append("" if bare else case.name)
    # What else lies in such a case is a modality that the model does not read.
    rest = {f for f in rest if not any(not p or _rest(stem(f), p) for p in prefixes[f[:-1]])}
    whole = _numbered_cases(rest, len(modalities))
    return sorted(named + cases_by_suffix(rest, whole), key=_place)


def _numbered_cases(files: Collection[Name], channels: int) -> set[str]:
    """The stems whose four digits count cases and not channels, as in `scan_0017`."""
    cases = cases_by_suffix(files)
    if channels == 1 and sum(len(case.images) > 1 for case in cases) == 1:
        return {stem(f) for case in cases if len(case.images) > 1 for f in case.images.values()}
    counted = (case for case in cases if min(case.images) >= channel_key(channels))
    return {stem(file) for case in counted for file in case.images.values()}


def _rest(text: str, prefix: str) -> str | None:
    """What follows the prefix and a separator."""
    rest = text[len(prefix) :]
    is_prefix = prefix and text.lower().startswith(prefix.lower()) and rest[:1] in _SEPARATORS
    return rest[1:] if is_prefix else None


def _gathered(keyed: Iterable[tuple[str, str, Name]]) -> list[CaseFiles]:
    cases: dict[tuple[Name, str], CaseFiles] = {}
    for name, key, file in sorted(keyed):
        cases.setdefault((file[:-1], name), CaseFiles(name, file[:-1])).add(key, file)
    return sorted(cases.values(), key=_place)


def _place(case: CaseFiles) -> tuple[Name, str]:
    return case.folder, case.name
