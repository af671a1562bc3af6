"""What is asked of TensorFlow on a machine with GPUs, seen by a stand-in for its `config`."""

import runpy
import sys
from unittest import mock

import pytest

from tests.support.datasets import facts_of, resolved
from towerwatch_worker.child.context import Devices, JobError, RetryableError
from towerwatch_worker.training.failures import explain, memory_advice


@pytest.fixture
def tf(monkeypatch):
    tf = mock.Mock()
    tf.config.list_physical_devices.side_effect = {"GPU": ["first", "second"]}.get
    tf.config.experimental.get_device_details.return_value = {"device_name": "Tesla T4"}
    tf.config.LogicalDeviceConfiguration = dict
    monkeypatch.setitem(sys.modules, "tensorflow", tf)
    return tf


@pytest.fixture
def claim_gpus(tf):
    return runpy.run_module("towerwatch_worker.training.devices")["claim_gpus"]


def test_memory_grows_on_every_gpu_and_float32_keeps_its_bits(tf, claim_gpus):
    assert claim_gpus(Devices(gpus=2), towers=2) == "Tesla T4"
    growth = tf.config.experimental.set_memory_growth
    assert growth.mock_calls == [mock.call("first", True), mock.call("second", True)]
    tf.config.set_logical_device_configuration.assert_not_called()
    tf.config.experimental.enable_tensor_float_32_execution.assert_called_once_with(False)


def test_a_cap_takes_the_place_of_growth_since_tensorflow_refuses_both(tf, claim_gpus):
    claim_gpus(Devices(gpus=2, gpu_memory_mb=4000), towers=2)
    caps = [mock.call(gpu, [{"memory_limit": 4000}]) for gpu in ("first", "second")]
    assert tf.config.set_logical_device_configuration.mock_calls == caps
    tf.config.experimental.set_memory_growth.assert_not_called()


@pytest.mark.parametrize(
    ("gpus", "towers", "reason"),
    [(3, 3, r"can use 2\..*towerwatch\[gpu\]"), (2, 3, "3 towers, but the worker gave it 2")],
)
def test_no_tower_is_left_without_a_gpu(claim_gpus, gpus, towers, reason):
    with pytest.raises(JobError, match=reason):
        claim_gpus(Devices(gpus=gpus), towers=towers)


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("ResourceExhaustedError", "failed to allocate memory"),
        ("InternalError", "cudaSetDevice() on GPU:0 failed. Status: out of memory"),
        ("InternalError", "Failed copying input tensor: Dst tensor is not initialized."),
        ("UnknownError", "CUDNN_STATUS_ALLOC_FAILED"),
    ],
)
def test_a_lack_of_memory_is_known_under_any_of_its_names(kind, message):
    advice = memory_advice(resolved(facts_of(), batch_size=24), on_gpu=True)
    error = explain(kind, message, advice, on_gpu=True)
    assert isinstance(error, RetryableError)
    assert str(error).startswith("A GPU ran out of memory. Lower `batch_size` (now 24;")


@pytest.mark.parametrize(
    ("kind", "on_gpu", "verdict"),
    [
        ("InternalError", True, RetryableError),
        ("InternalError", False, JobError),
        ("InvalidArgumentError", True, JobError),
    ],
)
def test_only_a_fault_of_the_device_is_tried_again_and_the_stack_is_left_out(kind, on_gpu, verdict):
    message = (
        "Graph execution error:\n\nDetected at node conv defined at (most recent call last):\n"
        '  File "loop.py", line 1, in run\n\n  File "step.py", line 2, in _step\n\n'
        "the cause\n\t [[{{node conv}}]] [Op:__inference_step_9]"
    )
    error = explain(kind, message, "", on_gpu=on_gpu)
    assert (type(error), str(error)) == (verdict, f"TensorFlow failed with {kind}: the cause")
