"""Find the task for a kind of data set."""

from collections.abc import Callable

from towerwatch.spec.schema import ResolvedSpec
from towerwatch_worker.tasks.classification import Classification
from towerwatch_worker.tasks.segmentation import Segmentation
from towerwatch_worker.tasks.task import Task
from towerwatch_worker.training.records import Records

TASKS: dict[str, Callable[[ResolvedSpec, Records], Task]] = {
    "images": Classification,
    "volumes": Segmentation,
}
