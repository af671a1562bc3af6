"""Files that TensorFlow and Keras themselves wrote."""

import json
import zipfile

import h5py
import numpy as np
import pytest

from tests.worker.weights.samples import (
    assert_same,
    files_in,
    read_all,
    write_checkpoint,
    write_tar,
    write_zip,
)
from towerwatch_worker.weights.stored import WeightsError

pytestmark = pytest.mark.heavy


def arrays_at(step):
    return {"net/weights": np.full((2, 3), step, np.float32), "global_step": np.array(step)}


@pytest.fixture
def training_folder(tmp_path):
    (folder := tmp_path / "train").mkdir()
    for step in (90, 200, 1000):
        write_checkpoint(folder / f"model.ckpt-{step}", arrays_at(step))
    (folder / "model.ckpt-90.meta").write_bytes(b"\n\x03graph")
    return folder


@pytest.mark.parametrize("ending", ["", ".index", ".meta", ".data-00000-of-00001"])
def test_a_checkpoint_is_found_by_its_prefix_or_any_of_its_files(training_folder, ending):
    assert_same(read_all(training_folder / f"model.ckpt-90{ending}"), arrays_at(90))


@pytest.mark.parametrize("write", [None, write_zip, write_tar])
def test_the_checkpoint_file_chooses_and_else_the_highest_step(training_folder, tmp_path, write):
    def source():
        files = {f"run/{name}": data for name, data in files_in(training_folder).items()}
        files["__MACOSX/run/._model.ckpt-5000.index"] = files["run/model.ckpt-90.index"]
        return write(tmp_path / "upload", files) if write else training_folder

    assert_same(read_all(source()), arrays_at(1000))
    (training_folder / "checkpoint").write_text(
        'model_checkpoint_path: "/gone/model.ckpt-200"\n'
        'all_model_checkpoint_paths: "/gone/model.ckpt-1000"\n'
    )
    assert_same(read_all(source()), arrays_at(200))


def test_a_single_file_checkpoint_is_read_under_any_name_and_as_slim_packs_it(tmp_path):
    written = write_checkpoint(tmp_path / "net.ckpt", arrays_at(3), single_file=True)
    packed = write_tar(tmp_path / "upload", {"net.ckpt": written.read_bytes(), "a.graph": b"node"})
    assert_same(read_all(packed), arrays_at(3))
    assert_same(read_all(written.rename(tmp_path / "[a-z]*")), arrays_at(3))


def test_half_a_checkpoint_says_what_it_lacks(training_folder, tmp_path):
    (training_folder / "model.ckpt-90.data-00000-of-00001").unlink()
    with pytest.raises(WeightsError, match=r"no model\.ckpt-90\.data-00000-of-00001"):
        read_all(training_folder / "model.ckpt-90")
    with pytest.raises(WeightsError, match="only the index"):
        read_all((training_folder / "model.ckpt-90.index").rename(tmp_path / "upload"))


@pytest.mark.parametrize("part", ["index", "data-00000-of-00001"])
@pytest.mark.parametrize(
    "spoil", [lambda data: data[:-9], lambda data: data[:9] + b"?" + data[10:]]
)
def test_a_spoilt_checkpoint_gets_a_plain_error(training_folder, part, spoil):
    file = training_folder / f"model.ckpt-1000.{part}"
    file.write_bytes(spoil(file.read_bytes()))
    with pytest.raises(WeightsError, match="damaged or cut short"):
        read_all(training_folder)


@pytest.fixture(scope="module")
def model():
    import keras

    inner = keras.Sequential([keras.layers.Dense(2, name=f"d{n}") for n in range(12)], name="base")
    layers = [
        inner,
        keras.layers.BatchNormalization(name="norm"),
        keras.layers.Dense(3, name="out"),
    ]
    model = keras.Sequential([keras.Input([2]), *layers], name="whole")
    model.compile("adam", "mse")
    model.optimizer.build(model.trainable_variables)
    model.set_weights(
        [np.random.default_rng(n).random(w.shape) for n, w in enumerate(model.weights)]
    )
    return model


def weights_of(model):
    return {weight.path.removeprefix("whole/"): weight.numpy() for weight in model.weights}


@pytest.mark.parametrize("name", ["model.keras", "model.weights.h5"])
def test_keras_3_files_give_the_names_that_keras_uses(model, tmp_path, name):
    (model.save if name.endswith(".keras") else model.save_weights)(tmp_path / name)
    found = read_all((tmp_path / name).rename(tmp_path / "upload"))
    assert_same(found, weights_of(model))
    assert [n for n in found if n.startswith("base")][-1] == "base/d11/bias"


def test_an_early_keras_3_file_takes_its_names_from_a_config_that_is_never_run(model, tmp_path):
    model.save(tmp_path / "model.keras")
    with zipfile.ZipFile(tmp_path / "model.keras") as archive:
        archive.extractall(folder := tmp_path / "parts")
    with h5py.File(folder / "model.weights.h5", "a") as root:
        root.visititems(lambda _, item: item.attrs.clear())
    config = json.loads((folder / "config.json").read_text())
    config |= {"module": "no_such_module", "class_name": "NoSuchClass"}
    (folder / "config.json").write_text(json.dumps(config))
    assert_same(read_all(write_zip(tmp_path / "upload", files_in(folder))), weights_of(model))


@pytest.mark.realdata
def test_real_checkpoints_of_both_formats_are_read(real_checkpoints):
    mnist = real_checkpoints / "tf1_mnist"
    for path, scope in {
        "v1_single_file/regression.ckpt": "regression",
        "v1_single_file/simple.ckpt": "simple",
        "v2_bundle": "regression",
    }.items():
        arrays = read_all(mnist / path)
        assert {name: array.shape for name, array in arrays.items()} == {
            f"{scope}/W": (784, 10),
            f"{scope}/b": (10,),
        }
        # No digit inks a corner, so those weights stay at their start while the middle's learn.
        assert not arrays[f"{scope}/W"][0].any()
        assert arrays[f"{scope}/W"][14 * 28 + 14].all()
