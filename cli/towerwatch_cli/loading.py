"""Import a large part of the program without the garbage collector, which adds a fifth to that."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    """What is imported in the block lives as long as the process, so no later pass visits it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
