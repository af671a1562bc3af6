"""Watch how large a folder gets."""

import os
import threading
from contextlib import suppress


class PeakSize:
    def __init__(self, folder):
        self.bytes = 0
        self._folder = folder
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._sample)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()

    def _sample(self):
        while not self._done.wait(0.02):
            total = 0
            # Listed first, so that a file is not counted along with the one that replaces it.
            for entry in list(os.scandir(self._folder)) if self._folder.exists() else []:
                with suppress(FileNotFoundError):
                    total += entry.stat().st_size
            self.bytes = max(self.bytes, total)
