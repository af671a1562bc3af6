"""Every kind of job that the queue carries."""

from towerwatch_server.datasets.import_job import IMPORT
from towerwatch_server.evaluations.evaluate_job import EVALUATE
from towerwatch_server.predictions.predict_job import PREDICT
from towerwatch_server.queue.kinds import Kinds
from towerwatch_server.runs.train_job import TRAIN

KINDS: Kinds = {"import": IMPORT, "train": TRAIN, "predict": PREDICT, "evaluate": EVALUATE}
