"""Run a prediction or an evaluation, with TensorFlow set up as it is for validation."""

import os

from towerwatch.wire.protocol import EvaluateJob, PredictJob
from towerwatch_worker.child.context import JobContext
from towerwatch_worker.training.environment import Settings
from towerwatch_worker.training.failures import explain
from towerwatch_worker.training.job import quiet_unless_it_fails


def run_inference(job: PredictJob | EvaluateJob, context: JobContext) -> None:
    devices, spec = context.devices, job.model.spec
    settings = Settings(devices.threads, inter_op_threads=2, onednn=True)
    os.environ["TF_ENABLE_ONEDNN_OPTS"] = str(int(settings.onednn))
    with quiet_unless_it_fails(context.scratch / "start-up.log"):
        import tensorflow as tf

        from towerwatch_worker.inference.evaluating import evaluate
        from towerwatch_worker.inference.predicting import predict
        from towerwatch_worker.training.towers import Towers

        # Only for how it sets up threads and devices: one tower needs no strategy.
        Towers(spec.model_copy(update={"towers": 1}), devices, settings)

    try:
        if job.kind == "predict":
            predict(job, context)
        else:
            evaluate(job, context)
    except tf.errors.OpError as error:
        kind = type(error).__name__
        raise explain(kind, error.message, spec, on_gpu=devices.gpus > 0) from error
