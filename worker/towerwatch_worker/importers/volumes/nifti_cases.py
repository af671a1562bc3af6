"""Find the cases among NIfTI files, and account for every file that is in none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from towerwatch.modalities import modality_key
from towerwatch.wire.datasets import ImportOptions, Layout, Split
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.examples import some_of
from towerwatch_worker.importers.members import Name, common_folder, format_name, parse_name
from towerwatch_worker.importers.refusals import UNDERSTOOD_VOLUMES
from towerwatch_worker.importers.volumes.candidates import Candidate, Candidates, Report
from towerwatch_worker.importers.volumes.channels import Channels, named_channels, numbered_channels
from towerwatch_worker.importers.volumes.description import Description
from towerwatch_worker.importers.volumes.identities import identities
from towerwatch_worker.importers.volumes.mask_choice import keys_of_masks
from towerwatch_worker.importers.volumes.nifti_files import NiftiFiles
from towerwatch_worker.importers.volumes.pairing import Pair, decathlon_pairs, folder_pairs
from towerwatch_worker.volumes.case_files import WHOLE, CaseFiles, stem
from towerwatch_worker.volumes.case_reading import files_of
from towerwatch_worker.volumes.nifti import ScanError
from towerwatch_worker.volumes.wanted import Wanted

_UNUSED = "It is not the mask of a case, nor one of the modalities that are read."
_MASK = (
    "It is named like a mask or has as few values, so it is no input. Set mask to learn it, or "
    "name it in modalities to read it."
)


def nifti_cases(files: NiftiFiles, options: ImportOptions, report: Report) -> Candidates:
    for name, rejection in files.strays():
        report.problems.append(rejection.of(files.source(name)))
    layout, pairs = _paired(files, options, report)
    description = files.description([p.mask for p in pairs if p.is_complete and p.mask])
    found_as: list[str] = []
    if layout == "cases":
        inputs = set(map(modality_key, options.modalities or description.modalities))
        masks = keys_of_masks([p.files for p in pairs if p.is_complete], inputs, files.read_scan)
        pairs, found_as = _with_whole_files([pair.without(masks) for pair in pairs])
    complete = [pair for pair in pairs if pair.is_complete]
    cases = [pair.files for pair in complete]
    channels = _channels(cases, files, description.modalities, found_as, options.modalities)
    wrapping = common_folder((*pair.above, "") for pair in complete)
    uses = Counter(case.name for case in cases)
    known = dict(zip((pair.mask for pair in complete), identities(complete, wrapping), strict=True))
    candidates, unused = [], set(files.names)
    for pair in pairs:
        case, split = pair.files, pair.split_within(wrapping)
        images = _images(pair, channels.wanted, split, files, report)
        unused -= {pair.mask, *case.repeats, *images}
        if options.modalities or not images:  # Passed over on purpose, or listed with its case.
            unused -= set(case.images.values())
        if pair.mask and images:
            place = case.folder if layout == "cases" else (*case.folder, case.name)
            own, image, mask = known[pair.mask], files.source(images[0]), files.source(pair.mask)
            is_enough = own.name == case.name and uses[case.name] == 1
            source = case.name if is_enough else files.source(place)
            read = partial(files.read_pair, case, pair.mask, channels.wanted)
            names = (own.name, case.name, image)
            candidates.append(
                Candidate(source, names, own.subject, split, image, mask, read, own.is_doubtful)
            )
    other_masks = {name for pair in pairs for name in pair.other_masks}
    for name in sorted(unused):
        report.remark(files.source(name), "unused_file", _MASK if name in other_masks else _UNUSED)
    _list_absent(description, pairs, files, report)
    return Candidates(layout, candidates, channels, description)


def _paired(files: NiftiFiles, options: ImportOptions, report: Report) -> tuple[Layout, list[Pair]]:
    wanted = "cases" if options.mask else options.layout
    if wanted != "cases":
        pairs = decathlon_pairs(files.names)
        if any(pair.is_complete for pair in pairs):
            return "decathlon", pairs
    if wanted != "decathlon":
        pairs = folder_pairs(
            files.names, options.mask, set(map(modality_key, options.modalities or []))
        )
        if any(pair.is_complete for pair in pairs):
            return "cases", pairs
    folders = Counter(files.source(name[:-1]) or "the top level" for name in files.names)
    found = [f"{n:,} in {folder}" for folder, n in folders.items()]
    examples = {name[:-1]: files.source(name) for name in reversed(files.names)}
    raise JobError(
        f"No NIfTI image has a mask of its own name{f' in the layout `{wanted}`' * bool(wanted)}. "
        f"{UNDERSTOOD_VOLUMES} If the mask in a case's folder has another name, set mask to it. "
        f"NIfTI files found: {some_of(found) or 'none'}"
        f"{f', such as {some_of(examples.values(), 2)}' * bool(found)}.{report.causes()}"
    )


def _with_whole_files(pairs: list[Pair]) -> tuple[list[Pair], list[str]]:
    """Where each case has one image, that holds all modalities. Also gives its name, if any."""
    if any(len(pair.files.images) > 1 for pair in pairs):
        return pairs, []
    keys = Counter(modality_key(key) for pair in pairs for key in pair.files.images)
    if 1 < len(keys) < keys.total():  # A lone t2 among t1s is another modality, not another name.
        return pairs, []
    images = (dict(zip([WHOLE], pair.files.images.values(), strict=False)) for pair in pairs)
    renamed = [
        replace(p, files=replace(p.files, images=i)) for p, i in zip(pairs, images, strict=True)
    ]
    return renamed, [key for key in keys if len(keys) == 1 and not key.isdecimal()]


def _channels(
    cases: list[CaseFiles],
    files: NiftiFiles,
    declared: Sequence[str],
    found_as: Sequence[str],
    wanted: Sequence[str] | None,
) -> Channels:
    keys = Counter(key for case in cases for key in case.images)
    if all(key == WHOLE or key.isdecimal() for key in keys):
        counts = Counter(filter(None, map(files.channel_count, cases)))
        count = max(counts, key=lambda n: (counts[n], n), default=len(declared) or 1)
        return numbered_channels(count, declared or (found_as if count == 1 else []), wanted)
    spellings = {modality_key(key): key for key, _ in reversed(keys.most_common()) if key}
    uses = Counter(modality_key(key) for key in keys.elements() if key)
    usual = [spellings[key] for key in sorted(uses) if 2 * uses[key] >= max(uses.values())]
    if declared and {modality_key(name) for name in declared} <= set(spellings):
        usual = list(declared)
    return named_channels(sorted(spellings.values()), wanted or usual)


def _images(
    pair: Pair, wanted: Wanted, split: Split, files: NiftiFiles, report: Report
) -> list[Name]:
    """A file for each modality, or none at all if the case is left out."""
    case = pair.files
    first = next(iter(case.images.values()), pair.mask)
    if first is None:
        return []
    if not case.images:
        message = f"It is a mask, and there is no image of the case {case.name!r}."
        report.leave_out(files.source(first), "missing_image", message)
    elif pair.mask is None:
        if split != "test":  # Challenges keep their tests' masks to themselves.
            message = f"There is no mask of the case {case.name!r}. Add one, or remove the case."
            report.leave_out(files.source(first), "missing_mask", message)
    else:
        try:
            return files_of(case, wanted)
        except ScanError as error:
            report.leave_out(files.source(first), error.kind, str(error))
    return []


def _list_absent(
    description: Description, pairs: list[Pair], files: NiftiFiles, report: Report
) -> None:
    present = {pair.files.name for pair in pairs} | set(map(stem, files.names))
    listed = filter(None, map(parse_name, description.images))
    if absent := [name for name in listed if stem(name) not in present]:
        more = f" Nor are {len(absent) - 1:,} more that it lists." if absent[1:] else ""
        message = f"dataset.json lists it for training, and it is not among the files.{more}"
        report.remark(format_name(absent[0]), "missing_file", message)
