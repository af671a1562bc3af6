"""Group an upload's scans into cases, so that no file stands in for a modality it is not."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator

from towerwatch.modalities import modality_key
from towerwatch_worker.volumes.case_files import (
    SEPARATORS,
    TRUTH_WORDS,
    WHOLE,
    CaseFiles,
    Name,
    cases_by_suffix,
    channel_key,
    gathered,
    rest_of,
    stem,
)
from towerwatch_worker.volumes.geometry import Geometry, grid_difference
from towerwatch_worker.volumes.wanted import Wanted

HeaderOf = Callable[[Name], tuple[Geometry, int] | None]
"""A file's grid and its number of channels, if it can be read."""

_WELL_KNOWN = frozenset(
    {"t1", "t1ce", "t2", "flair", "pd", "dwi", "adc", "swi", "ct", "cbct", "pet", "suv"}
)
_MOST_CHANNELS = 8
"""For a model of one, a higher number counts cases."""

_Row = tuple[str, str, Name]


def find_cases(
    files: Iterable[Name], wanted: Wanted, unread: Collection[str], header_of: HeaderOf
) -> list[CaseFiles]:
    """Masks are left out. A case that lacks a modality is kept, to fail when it is read."""
    own = set(map(modality_key, wanted.names))
    others = set(map(modality_key, (*wanted.channels, *unread)))
    rows, rest = [], set()
    for file in files:
        row = _by_ending(file, own | others)
        if row and modality_key(row[1]) in own:
            if not _is_mask(stem(file)[: -len(row[1])].rstrip(SEPARATORS)):
                rows.append(row)
        elif not _is_mask(stem(file)):
            rest.add(file)
    named = gathered(rows)

    spare = dict(_spare_files(named, rest))
    if len(wanted.channels) == 1:
        spare = _without_other_scans(spare, others)
    rest -= spare.keys()
    others |= {modality_key(key) for key in spare.values() if not key.isdecimal()}
    # A model of `MRI` or `image` may well be meant for a file named t1.
    others |= _WELL_KNOWN if own & _WELL_KNOWN else set()
    # The import may have given a modality a new name.
    others -= {modality_key(wanted.channels[n]) for n in wanted.places if n is not None}
    beside = {case.folder[:-1] for case in named if case.folder[-1:] == (case.name,)}
    lacking = []
    for case in cases_by_suffix(rest):
        if WHOLE in case.images:
            file = case.images[WHOLE]
            if row := _by_ending(file, others) or _by_word(file, own, others & _WELL_KNOWN):
                lacking.append(row)
            elif len(wanted.channels) == 1 and case.folder and case.folder[:-1] in beside:
                lacking.append((case.folder[-1], stem(file), file))
    rest -= {file for _, _, file in lacking}
    whole = set(_counted_scans(cases_by_suffix(rest), len(wanted.channels), header_of))
    return named + gathered(lacking) + cases_by_suffix(rest, whole)


def _by_ending(file: Name, keys: Collection[str]) -> _Row | None:
    """The case's name and the modality, by the longest ending that is among the keys."""
    text = stem(file)
    for start in (0, *(place + 1 for place, sign in enumerate(text) if sign in SEPARATORS)):
        if text[start:] and modality_key(text[start:]) in keys:
            name = text[: start - 1] if start else ("case", *file[:-1])[-1]
            return name, text[start:].lower(), file
    return None


def _by_word(file: Name, own: Collection[str], others: Collection[str]) -> _Row | None:
    """For a name such as `t2_a` or `a_flair_reg`, with another modality and none of its own."""
    words = set(map(modality_key, re.split(f"[{re.escape(SEPARATORS)}]", stem(file))))
    found = sorted(words.intersection(others))
    return (stem(file), found[0], file) if found and words.isdisjoint(own) else None


def _is_mask(text: str) -> bool:
    return _by_ending((text,), TRUTH_WORDS) is not None


def _spare_files(cases: list[CaseFiles], files: Iterable[Name]) -> Iterator[tuple[Name, str]]:
    """Those that belong to one of the cases and that the model does not read, with their keys."""
    names, bare = defaultdict(list), set()
    for case in cases:
        names[case.folder].append(case.name)
        if any(stem(file).lower() == key for key, file in case.images.items()):
            bare.add(case.folder)
    for file in files:
        key = next(filter(None, (rest_of(stem(file), name) for name in names[file[:-1]])), None)
        if key or file[:-1] in bare:
            yield file, key or stem(file)


def _without_other_scans(spare: dict[Name, str], others: set[str]) -> dict[Name, str]:
    """Beside `ct` or `liver_ct`, the files `p1` and `liver_1` are cases of their own."""
    uses, known = Counter(spare.values()), others | _WELL_KNOWN
    return {
        file: key
        for file, key in spare.items()
        if uses[key] > 1 or modality_key(key) in known or not (key.isdecimal() or key == stem(file))
    }


def _counted_scans(cases: list[CaseFiles], channels: int, header_of: HeaderOf) -> Iterator[Name]:
    """The files whose four digits count cases and not channels, as in `scan_0017`."""
    starts = Counter(case.folder for case in cases if channel_key(0) in case.images)
    for case in (case for case in cases if case.numbered):
        numbers, files = list(map(int, case.numbered)), [case.images[k] for k in case.numbered]
        headers = list(filter(None, map(header_of, files)))
        if any(count > 1 for _, count in headers):
            are_cases = True
        elif channels > 1:
            are_cases = min(numbers) >= channels
        elif max(numbers) >= _MOST_CHANNELS:
            are_cases = True
        elif starts[case.folder] > (0 in numbers):  # Other cases there number their channels.
            are_cases = False
        else:
            apart = any(grid_difference(grid, headers[0][0]) for grid, _ in headers[1:])
            are_cases = apart or 0 not in numbers
        if are_cases:
            yield from (*files, *case.repeats)
