"""`resnet` gives timm's outputs on timm's weights."""

import numpy as np
import pytest
import safetensors.numpy
from PIL import Image

from tests.worker.models.timm_oracle import random_state, timm_logits
from tests.worker.weights.samples import assert_close, build, pictures, start_from
from towerwatch_worker.weights.hub import download

pytestmark = pytest.mark.heavy

IMAGENET_DAISY = 985


@pytest.mark.parametrize(
    ("depth", "channels"), [(18, 1), pytest.param(50, 3, marks=pytest.mark.slow)]
)
def test_it_computes_what_pytorch_does(tmp_path, depth, channels):
    safetensors.numpy.save_file(state := random_state(depth, 7), tmp_path / "weights")
    # The halvings of 44 meet both even and odd sides, which SAME would pad differently.
    model, variables = build(7, 44, channels, name="resnet", depth=depth)
    report = start_from(tmp_path / "weights", variables, 7)
    assert (report.fresh, report.unused) == ([], [])
    assert_close(model(pictures(44, channels)), timm_logits(state, pictures(44, channels)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("depth", "parameters"), [(34, 21_797_672), (101, 44_549_160), (152, 60_192_808)]
)
def test_the_other_depths_have_their_published_sizes(depth, parameters):
    model, _ = build(1000, 32, name="resnet", depth=depth)
    assert sum(np.prod(weight.shape) for weight in model.trainable_weights) == parameters


@pytest.mark.slow
@pytest.mark.realdata
@pytest.mark.parametrize("depth", [18, 50])
def test_the_hub_s_weights_know_a_daisy(real_data, depth):
    file, commit = download(f"timm/resnet{depth}.a1_in1k")
    model, variables = build(1000, 224, name="resnet", depth=depth)
    report = start_from(file, variables, 1000)
    photos = sorted((real_data / "flowers" / "daisy").iterdir())[:10]
    pixels = np.float32([Image.open(photo).convert("RGB").resize((224, 224)) for photo in photos])

    logits = model(pixels).numpy()
    assert (report.fresh, report.unused, len(commit)) == ([], [], 40)
    assert (logits.argmax(axis=1) == IMAGENET_DAISY).sum() >= 7
    assert_close(logits[:2], timm_logits(safetensors.numpy.load_file(file), pixels[:2]))
