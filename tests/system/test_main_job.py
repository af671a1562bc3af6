"""The whole job as a user does it: import, submit, train, watch, browse and download."""

import io
import json
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from sklearn.datasets import load_digits
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from tests.support.browser import browser_page
from tests.support.cluster import Cluster
from tests.support.records import events_of
from tests.support.streams import stream
from tests.support.two_servers import BROKEN_REQUEST, TwoServers
from tests.web.reading import chart, downloaded, link, row, state

pytestmark = pytest.mark.heavy

PREDICT = Path(__file__).parents[2] / "examples" / "predict_with_card.py"
CLASSES = ["eight", "nine", "one", "three", "五"]
SPEC = """\
dataset: digits
towers: 2
epochs: 5
input: {size: 16}
model: {width: 4}
optimizer: {learning_rate: 3e-3}
checkpoints: {keep_best: 1}
"""
# A None in sys.modules makes every import of that name fail.
WITHOUT_TOWERWATCH = """
import json, runpy, sys
sys.modules.update(dict.fromkeys(["towerwatch", "towerwatch_worker", "towerwatch_server"]))
import keras, numpy
last = keras.saving.load_model(sys.argv.pop(1))
norms = [float(numpy.linalg.norm(weight.numpy())) for weight in last.trainable_weights]
print(json.dumps(norms))
runpy.run_path(sys.argv.pop(1), run_name="__main__")
"""


@pytest.fixture
def pictures(tmp_path):
    """Real handwriting, in mixed sizes, modes and formats. Some exceed the import's `max_side`."""
    digits, random = load_digits(), np.random.default_rng(0)
    names = dict(zip([8, 9, 1, 3, 5], CLASSES, strict=True))
    for number, (pixels, digit) in enumerate(zip(digits.images, digits.target, strict=True)):
        if digit in names:
            picture = Image.fromarray((pixels * 15).astype(np.uint8))
            picture = picture.resize(tuple(random.integers(10, 80, 2).tolist()))
            mode, suffix = [("L", "png"), ("RGB", "jpg"), ("RGBA", "png")][number % 3]
            file = tmp_path / "pictures" / names[digit] / f"{number}.{suffix}"
            file.parent.mkdir(parents=True, exist_ok=True)
            picture.convert(mode).save(file)
    return tmp_path / "pictures"


def test_from_pictures_to_a_model_that_reproduces_its_score(tmp_path, pictures):
    with Cluster(tmp_path) as cluster, browser_page() as page:
        do_the_job(cluster, cluster.start_worker(), page, tmp_path, pictures)


def test_the_same_through_two_servers_of_which_one_is_killed(tmp_path, pictures, postgres, bucket):
    with (
        TwoServers(tmp_path, postgres, bucket) as cluster,
        browser_page([BROKEN_REQUEST], ignore_https_errors=True) as page,
    ):
        worker, script = cluster.start_worker(), cluster.start_script()
        cluster.sign_in(page)

        def kill_one():
            for writer, watcher in (cluster.servers, reversed(cluster.servers)):
                assert writer.points_stored() > 0
                assert_seen_live(writer.api, watcher.api)
            cluster.kill_one_in_a_write()

        run = do_the_job(cluster, worker, page, tmp_path, pictures, kill_one)
        found = cluster.api.read(run)
        assert [attempt["outcome"] for attempt in found["attempts"]] == ["succeeded"]
        steps = cluster.api.read(f"{run}/series", name="train/loss")["steps"]
        assert steps == list(range(1, found["total_steps"] + 1))
        script.finish_and_check(cluster.api)
        assert "502 Bad Gateway" in worker.output + script.output
        assert (tmp_path / "model.keras").read_bytes() in bucket.files().values()


def assert_seen_live(writer, watcher):
    run = "/runs/" + writer.write("/runs", {})["id"]
    with stream(watcher, f"{run}/events") as events:
        assert next(events).data["state"] == "running"
        writer.log(run, "loss", [0.25])
        assert next(events).data["series"][0]["values"] == [0.25]


def do_the_job(cluster, worker, page, tmp_path, pictures, midway=lambda: None):
    api = cluster.api
    cluster.cli("dataset", "add", "digits", pictures, "--max-side", 48)
    assert api.read("/datasets/digits")["classes"] == CLASSES

    refusal = cluster.cli("submit", "-", input=SPEC + "epoch: 3\nseed: -1\n", check=False)
    assert (refusal.returncode, api.read("/runs", project="default")["items"]) == (1, [])
    assert "epoch:" in refusal.stderr
    assert "seed:" in refusal.stderr

    worker.process.suspend()  # Until the page is open, so that all it shows has come live.
    run_id = cluster.cli("submit", "-", "--name", "<b>first", input=SPEC).stdout.strip()
    run = f"/runs/{run_id}"
    page.goto(cluster.url + "/")
    link(page, "<b>first").click()
    expect(page.get_by_text("from the first training step")).to_be_visible()
    worker.process.resume()
    watch_live(cluster, worker, run, page, midway)

    model, card = browse(cluster, run, page)
    cluster.cli("download", run_id[:8], "--checkpoint", "latest", "-o", tmp_path / "last.keras")
    (tmp_path / "model.keras").write_bytes(model)
    (tmp_path / "card.json").write_bytes(card)
    check_against_original_files(api, run, tmp_path, pictures)
    return run


def watch_live(cluster, worker, run, page, midway):
    child = worker.child()
    cluster.until(run, lambda found: found["step"] > 20, "the first log point")
    child.suspend()
    expect(state(page)).to_contain_text("running")
    expect(chart(page, "loss")).to_contain_text("at step")
    with h5py.File(io.BytesIO(cluster.api.get(f"{run}/weight-stats.h5").content)) as h5:
        assert h5["steps"][0] == 20
        assert np.all(h5["norms"][0, :, 0] > 0)
    midway()
    child.resume()

    found = cluster.reaches(run, "succeeded")
    expect(state(page)).to_contain_text("succeeded")
    assert found["attempts"][0]["environment"]["towers"] == 2
    events = events_of(cluster.api, run)
    streamed = [series for name, data in events if name == "metrics" for series in data["series"]]
    losses = [value for one in streamed if one["name"] == "train/loss" for value in one["values"]]
    assert losses == cluster.api.read(f"{run}/series", name="train/loss")["values"]
    assert len(losses) == found["total_steps"]
    log = "".join(data["text"] for name, data in events if name == "log")
    assert log == cluster.api.get(f"{run}/log").text


def browse(cluster, run, page):
    """Each tab shows what the API has. Returns the best model and its card, as clicked for."""
    link(page, "Confusion").click()
    cells = [
        str(count) for line in cluster.api.read(f"{run}/confusion")["matrix"] for count in line
    ]
    expect(page.get_by_role("grid").locator("tbody td")).to_have_text(cells)
    link(page, "Layers").click()
    expect(page.get_by_role("combobox", name="Layer")).to_contain_text("head/logits/kernel")
    link(page, "Log").click()
    expect(page.get_by_role("log")).to_contain_text("Epoch 5")
    link(page, "Details").click()
    expect(page.get_by_text("digits@1").first).to_be_visible()
    link(page, "Checkpoints").click()
    best = row(page, "Checkpoints", "best")
    return [downloaded(page, link(best, name))[1] for name in ("model.keras", "card.json")]


def check_against_original_files(api, run, folder, pictures):
    examples = list(api.items("/datasets/digits/examples", split="validation"))
    files = [pictures / example["source"] for example in examples]
    arguments = [folder / "last.keras", PREDICT, folder / "model.keras", folder / "card.json"]
    command = [sys.executable, "-I", "-c", WITHOUT_TOWERWATCH, *arguments, *files]
    output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
    norms, *answers = map(json.loads, output.splitlines())
    truth, predicted = [file.parent.name for file in files], [one["class"] for one in answers]

    best = api.read(run)["best"]
    epochs = list(api.items(f"{run}/epochs"))
    assert best["value"] == min(epoch["metrics"]["val/loss"] for epoch in epochs)
    assert set(api.column(f"{run}/checkpoints", "epoch")) == {best["epoch"], 4, 5}
    accuracy = np.mean(np.array(truth) == predicted)
    assert best["metrics"]["val/accuracy"] == pytest.approx(accuracy, abs=1e-9)
    assert 0.5 < accuracy < 1  # It has learnt, and has left mistakes to compare.

    confusion = api.read(f"{run}/confusion", epoch=best["epoch"])
    assert confusion["matrix"] == confusion_matrix(truth, predicted, labels=CLASSES).tolist()
    figures = precision_recall_fscore_support(truth, predicted, labels=CLASSES, zero_division=0)
    for name, expected in zip(("precision", "recall", "f1", "support"), figures, strict=True):
        assert [one[name] for one in confusion["per_class"]] == pytest.approx(expected)

    with h5py.File(io.BytesIO(api.get(f"{run}/weight-stats.h5").content)) as h5:
        assert h5["steps"][-1] == epochs[-1]["step"]
        assert h5["norms"][0, :, -1] == pytest.approx(norms, rel=1e-5)
