"""`towerwatch compare`."""

import json

import numpy as np
import pytest

from tests.support.fake_rivals import Rivals
from tests.support.fake_worker import FakeWorker

pytestmark = pytest.mark.heavy


def words(result):
    return [" ".join(line.split()) for line in result.out.splitlines()]


def test_it_prints_the_verdict_the_specs_and_what_changed(cli, server):
    rivals, labels = Rivals(server.api, FakeWorker(server.url)), np.arange(30) % 3
    rivals.dataset(np.arange(1, 31), labels)
    a = rivals.classifier(labels, labels * 0, optimizer={"learning_rate": 0.001})
    b = rivals.classifier(labels, labels, optimizer={"learning_rate": 0.00100001})
    lines = words(cli("compare", a[:10], b, "--limit", 1))
    assert lines[0].startswith("B is better than A: accuracy goes from 33.3% to 100.0%")
    assert lines[-7:] == [
        "optimizer.learning_rate 0.001 0.00100001",
        "",
        "Fixed: 20, of which these changed most",
        "EXAMPLE LABEL A B",
        "5.png class1 class0 class1",
        "",
        "Broken: 0",
    ]
    printed = json.loads(cli("compare", a, b, "--epoch-a", 1, "--epoch-b", 1, "--json").out)
    assert printed == rivals.compare(a, b, epoch_a=1, epoch_b=1)
    assert "B: There is no run or evaluation 'nope'" in cli("compare", a, "nope", status=1).err

    rivals.dataset([1, 2])
    first, second = rivals.segmenter([[0.5, 0.5]] * 2), rivals.segmenter([[0.5, 0.5], [0.5, 0]])
    lines = words(cli("compare", first, second))
    assert lines[-3:] == ["Lower Dice: 1", "CASE A B", "<b>case_5</b> 0.5 0.25"]
    assert words(cli("compare", a, first))[0] == (
        "The examples cannot be paired. A classifies pictures and B segments volumes."
    )
