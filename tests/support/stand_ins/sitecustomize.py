"""Loaded by every Python process that has this folder on PYTHONPATH.

It gives a worker the GPUs that a JSON file describes, and a job that trains nothing.
"""

import importlib.util
import sys
from pathlib import Path


def _stand_in(module, file):
    spec = importlib.util.spec_from_file_location(module, Path(__file__).with_name(file))
    sys.modules[module] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[module])


if "towerwatch_worker.child" in sys.orig_argv:
    _stand_in("towerwatch_worker.training.job", "scripted_job.py")
elif "-c" in sys.orig_argv:
    sys.path.insert(0, str(Path(__file__).with_name("probed")))
else:
    _stand_in("fake_driver", "fake_driver.py")
    sys.modules["fake_driver"].install()
