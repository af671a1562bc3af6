"""Run a prediction or an evaluation, with TensorFlow set up as it is for validation."""

from towerwatch.wire.protocol import EvaluateJob, PredictJob
from towerwatch_worker.child.context import JobContext
from towerwatch_worker.training.environment import Settings
from towerwatch_worker.training.startup import started_tensorflow

_TO_SAVE_MEMORY = "The job takes about as much as one tower of the run did in validation."


def run_inference(job: PredictJob | EvaluateJob, context: JobContext) -> None:
    spec = job.model.spec.model_copy(update={"towers": 1, "machines": 1})
    settings = Settings(context.devices.threads, inter_op_threads=2, onednn=True)
    with started_tensorflow(spec, context, settings, _TO_SAVE_MEMORY):
        from towerwatch_worker.inference.evaluating import evaluate
        from towerwatch_worker.inference.predicting import predict
        from towerwatch_worker.inference.predicting_masks import predict_masks
        from towerwatch_worker.inference.restored_segmenter import RestoredSegmenter

        if job.kind == "evaluate":
            evaluate(job, context)
        elif job.model.volumes:
            predict_masks(job, context, RestoredSegmenter(job.model, job.tta, context).mask)
        else:
            predict(job, context)
