"""Turn an error of TensorFlow's into a reason to show, and judge whether to try again."""

import re

from towerwatch.spec.schema import ResolvedSpec
from towerwatch_worker.child.context import JobError, Place, RetryableError

# CUDA's libraries allocate for themselves, and their failures arrive as internal or unknown errors.
_OUT_OF_MEMORY = re.compile(
    r"OOM when|out.of.memory|_ALLOC(ATION)?_FAILED|Dst tensor is not initialized", re.IGNORECASE
)
_FAULTS_OF_THE_MACHINE = ("AbortedError", "InternalError", "UnavailableError")
_LOST_CONTACT = re.compile(r"collective ops is aborted|coordination|grpc", re.IGNORECASE)
_LONGEST_CAUSE = 1000


def explain(kind: str, message: str, to_save_memory: str, *, on_gpu: bool) -> Exception:
    """`kind` is the name of the class in `tf.errors`."""
    if _is_out_of_memory(kind, message):
        device = "A GPU" if on_gpu else "The worker"
        return RetryableError(f"{device} ran out of memory. {to_save_memory}")
    reason = f"TensorFlow failed with {kind}: {_cause(message)[:_LONGEST_CAUSE]}"
    return RetryableError(reason) if on_gpu and kind in _FAULTS_OF_THE_MACHINE else JobError(reason)


def is_lost_contact(kind: str, message: str) -> bool:
    if _is_out_of_memory(kind, message):  # It aborts the collectives too.
        return False
    return kind in ("UnavailableError", "CancelledError") or bool(
        _LOST_CONTACT.search(_cause(message))
    )


def _is_out_of_memory(kind: str, message: str) -> bool:
    return kind == "ResourceExhaustedError" or bool(_OUT_OF_MEMORY.search(message))


def _cause(message: str) -> str:
    """It comes after pages of stack, which the log keeps."""
    return re.split(r"\n\s+File .*", message)[-1].split("[[")[0].strip()


def lost_contact(place: Place) -> RetryableError:
    others = [f"{peer.name} ({peer.address})" for peer in place.peers]
    del others[place.rank]
    return RetryableError(f"Contact was lost with {' or '.join(others)}.")


def memory_advice(spec: ResolvedSpec, *, on_gpu: bool) -> str:
    advice = (
        f"Lower `batch_size` (now {spec.batch_size}; `optimizer.accumulate_steps` makes up for "
        "it), `validation.batch_size`, `input.size` or the model's size."
    )
    return f"{advice} More `towers` or `precision: mixed_float16` also help." if on_gpu else advice
