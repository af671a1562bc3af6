"""Run a training job."""

from towerwatch.wire.protocol import TrainJob
from towerwatch_worker.child.context import JobContext, JobInterruptedError
from towerwatch_worker.training.environment import choose_settings
from towerwatch_worker.training.failures import memory_advice
from towerwatch_worker.training.startup import started_tensorflow


def run_training(job: TrainJob, context: JobContext) -> None:
    settings = choose_settings(job, context.devices, context.place)
    advice = memory_advice(job.spec, on_gpu=context.devices.gpus > 0)
    with started_tensorflow(job.spec, context, settings, advice) as towers:
        from towerwatch_worker.training.assembly import assemble

        loop = assemble(job, context, towers)
        try:
            loop.run()
        except JobInterruptedError:
            towers.crew.part()
            raise
        towers.crew.part()
