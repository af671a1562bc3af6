"""What a plug-in may return, and how each mistake in one is explained."""

import hashlib

import numpy as np
import pytest

from towerwatch.spec.models import Plugin
from towerwatch_worker.child.context import JobError, RetryableError
from towerwatch_worker.plugins.sources import File, offered

pytestmark = [pytest.mark.heavy, pytest.mark.xdist_group("plugins")]

FILE = """\
import keras, towerwatch
from keras import Sequential, ops
from keras.layers import *

class Custom(Layer):
    def call(self, x): return x
    def compute_output_shape(self, shape): return shape

class Subclassed(keras.Model):
    def call(self, x): return x

def bend(x): return x

def graph(*steps, shape=(8, 8, 1), **options):
    x = pixels = keras.Input(shape, **options)
    for step in (GlobalAveragePooling2D(), *steps):
        x = step(x)
    return keras.Model(pixels, x)

@towerwatch.register_model("mine")
def build({parameters}):
    return {body}
"""


@pytest.fixture
def build(tmp_path, monkeypatch):
    from towerwatch_worker.models import plugins
    from towerwatch_worker.models.building import build_model

    def built(body, parameters="shape, classes", shape=(8, 8, 1), **options):
        file = tmp_path / "mine.py"
        file.write_text(FILE.format(body=body, parameters=parameters))
        plugins._function.cache_clear()  # A job reads its file once.
        monkeypatch.setitem(offered, "mine", File(file))
        return build_model(Plugin(name="plugin", plugin="mine", options=options), shape, 3)

    return built


@pytest.mark.parametrize(
    "body",
    [
        "Sequential([Flatten(), Dense(classes)])",
        "Sequential([keras.Input(shape), Flatten(), Dense(classes)])",
        "graph(Dense(3), shape=(None, None, 1))",
        "graph(Dense(4, 'sigmoid'), lambda x: ops.tanh(x * 2)[:, :3])",
        "graph(Sequential([Dense(4, 'softmax'), Dense(3, kernel_regularizer='l2')]))",
        "graph(Dense(3, keras.activations.gelu, kernel_constraint='max_norm'))",
    ],
)
def test_graphs_of_stock_parts_are_accepted_and_load_again(build, body, tmp_path):
    import keras

    model, pixels = build(body), np.full((2, 8, 8, 1), 0.5, np.float32)
    model.save(tmp_path / "model.keras")
    loaded = keras.saving.load_model(tmp_path / "model.keras")
    np.testing.assert_array_equal(loaded(pixels), model(pixels))


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("None", "functional or Sequential Keras model, and its function returned None"),
        ("Subclassed()", "returned an object of the class Subclassed"),
        ("graph(Dense(3), shape=(9, 9, 1))", "shape (None, 8, 8, 1), as the spec's `input` says"),
        ("graph(Dense(3), batch_size=4)", "and takes (4, 8, 8, 1)"),
        ("graph(Dense(3), dtype='int32')", "must take floats"),
        ("graph(Dense(10))", "in shape (None, 3), and returns (None, 10)"),
        ("graph(Dense(3), lambda x: [x, x + 1])", "one tensor as its output, and has a list"),
        ("graph(Dense(3, 'softmax', name='top'))", "ends in a softmax ('top')"),
        ("graph(Dense(3), ops.softmax)", "ends in a softmax"),
        ("graph(Dense(3), Softmax(), Activation('linear'))", "ends in a softmax"),
        ("graph(Sequential([Dense(3), Activation('sigmoid')]))", "ends in a sigmoid"),
        ("graph(Custom(name='odd'), Dense(3))", "uses Custom in the layer 'odd'"),
        ("graph(Sequential([Custom(), Dense(3)]))", "uses Custom"),
        ("graph(RepeatVector(3), TimeDistributed(Custom()), Flatten())", "uses Custom"),
        ("graph(Lambda(bend), Dense(3))", "uses Lambda"),
        ("graph(Dense(3, bend))", "uses bend"),
        ("graph(Dense(3, lambda x: x))", "uses lambda"),
        ("graph(Dense(3, activity_regularizer='l2', name='d'))", "regularizer in the layer 'd'"),
        ("graph(Dense(3), ActivityRegularization(0.1))", "has an activity regularizer"),
        ("graph(RepeatVector(3, name='head.embedding'), Flatten())", "one vector for each"),
    ],
)
@pytest.mark.filterwarnings("ignore:The object being serialized includes a `lambda`")
def test_a_model_that_cannot_be_trained_or_exported_is_refused(build, body, said):
    with pytest.raises(JobError, match=r"^The model 'mine' (?!failed)") as refusal:
        build(body)
    assert said in str(refusal.value)


@pytest.mark.parametrize(
    ("parameters", "options", "said"),
    [
        ("s, c, width=1, *, depth=2", {"wdith": 3}, "`wdith`. Its options are: `width`, `depth`"),
        ("s, c", {"c": 3}, "has no option `c`. Its options are: none"),
        ("s, c, width, **more", {"depth": 3}, "needs `width` in `model.options`"),
        ("s", {}, "must take the input's shape and the number of classes, and takes (s)"),
    ],
)
def test_options_must_fit_the_function(build, parameters, options, said):
    with pytest.raises(JobError) as refusal:
        build("graph(Dense(3))", parameters, **options)
    assert said in str(refusal.value)


def test_options_reach_the_function_afresh_in_each_build(build):
    from towerwatch_worker.models.building import build_model

    build("graph(Dense(units.pop()), Dense(3))", "shape, classes, units", units=[1])
    spec = Plugin(name="plugin", plugin="mine", options={"units": [5, 7]})
    assert [build_model(spec, (8, 8, 1), 3).layers[2].units for _ in range(2)] == [7, 7]


def test_an_exception_is_final_and_leaves_its_traceback_in_the_log(build, capsys):
    with pytest.raises(JobError, match=r"'mine' failed .* FileNotFoundError.*line 22 of mine\.py"):
        build("open('/nowhere/weights')")
    assert "return open('/nowhere/weights')" in capsys.readouterr().err


def test_the_log_identifies_the_file_and_its_neighbours(build, tmp_path, capsys):
    (tmp_path / "_sizes.py").write_text("WIDTH = 3")
    build("graph(Dense(3))", "shape, classes, width=__import__('_sizes').WIDTH")
    log = capsys.readouterr().out
    for file in (tmp_path / "mine.py", tmp_path / "_sizes.py"):
        assert f"{file} (SHA-256 {hashlib.sha256(file.read_bytes()).hexdigest()})" in log


def test_a_model_that_has_just_left_the_worker_is_left_to_another():
    from towerwatch_worker.models.building import build_model

    with pytest.raises(RetryableError, match="no longer has the model 'gone'"):
        build_model(Plugin(name="plugin", plugin="gone"), (8, 8, 1), 3)


def test_a_model_for_volumes_gives_each_voxels_logits_with_or_without_the_background(build):
    for channels in (2, 3):
        model = build(f"Sequential([Conv3D({channels}, 1)])", shape=(4, 6, 8, 1))
        assert model.output.shape == (None, 4, 6, 8, channels)
    for layer in ("Conv3D(4, 1)", "Conv3D(3, 3)", "GlobalAveragePooling3D()"):
        with pytest.raises(JobError, match=r"each voxel's logits, in shape \(None, 4, 6, 8, 3\)"):
            build(f"Sequential([{layer}])", shape=(4, 6, 8, 1))
