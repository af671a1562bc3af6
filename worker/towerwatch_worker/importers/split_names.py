"""The words that people use for a split, in the names of folders and files and in tables."""

import re

from towerwatch.wire.datasets import Split
from towerwatch_worker.importers.members import Name

_SPELLINGS: dict[Split, str] = {
    "train": "train|training",
    "validation": "val|valid|validate|validation",
    "test": "test|testing",
}
_EITHER = "|".join(f"(?P<{split}>{spellings})" for split, spellings in _SPELLINGS.items())
_NAMED = re.compile(f"({_EITHER})([ _-]?(set|data|images))?", re.IGNORECASE)
_ALSO_VALIDATION = ("dev", "eval", "evaluation")


def split_named(part: str) -> Split | None:
    match = _NAMED.fullmatch(part.strip())
    return next(split for split in _SPELLINGS if match[split]) if match else None


def split_meant(word: str) -> Split | None:
    """For a word that cannot be a class, as a folder's name can."""
    return "validation" if word.casefold() in _ALSO_VALIDATION else split_named(word)


def split_of_path(name: Name) -> Split | None:
    """From the innermost part that speaks of one: `pets_val-001.tfrec`, `Train/labels.csv`."""
    for part in reversed(name):
        words = re.split(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])", part)
        if splits := {split for word in words if (split := split_meant(word))}:
            return splits.pop() if len(splits) == 1 else None
    return None


def split_of_folders(folders: Name) -> Split | None:
    """From the outermost folder that is named for a split and nothing else."""
    return next(filter(None, map(split_named, folders)), None)
