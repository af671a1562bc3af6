"""What a warm start loads, leaves and refuses. Plain arrays stand in for a model's variables."""

import numpy as np
import pytest
import safetensors.numpy

from tests.worker.weights.samples import causes, start_from, write_keras_2
from towerwatch_worker.child.context import JobError
from towerwatch_worker.weights.stored import WeightsError
from towerwatch_worker.weights.warm_start import described

SHAPES = {
    "block1/conv/kernel": (3, 3, 1, 4),
    "block10/conv/kernel": (1, 1, 4, 4),
    "head/logits/kernel": (4, 3),
    "head/logits/bias": (3,),
}
HEAD = ["head/logits/kernel", "head/logits/bias"]


class Variable:
    def __init__(self, shape):
        self.shape, self.value = shape, None

    def assign(self, value):
        assert value.shape == self.shape
        self.value = value


def variables_of(shapes):
    return {path: Variable(shape) for path, shape in shapes.items()}


def loaded(variables):
    return [path for path, variable in variables.items() if variable.value is not None]


@pytest.fixture
def model():
    return variables_of(SHAPES)


@pytest.fixture
def file(tmp_path):
    def write(shapes):
        random = np.random.default_rng(0)
        write.arrays = {name: random.random(shape, np.float32) for name, shape in shapes.items()}
        safetensors.numpy.save_file(write.arrays, tmp_path / "weights")
        return tmp_path / "weights"

    return write


def test_the_report_names_what_was_loaded_left_and_unused(model, file):
    report = start_from(file(SHAPES | {"extra": (2,)}), model, 3, exclude_scopes=["block1"])
    assert loaded(model) == [item.name for item in report.loaded] == ["block10/conv/kernel", *HEAD]
    assert described(report).splitlines() == [
        "Loaded 3 of 4 variables from a file.",
        "Excluded. Started afresh: block1/conv/kernel.",
        "Unused in the file: extra.",
    ]


def test_an_excluded_scope_that_holds_nothing_is_an_error(model, file):
    with pytest.raises(JobError, match="'block2'"):
        start_from(file(SHAPES), model, 3, exclude_scopes=["block2"])


@pytest.mark.parametrize(
    ("change", "cause", "message"),
    [
        ({}, "missing", "not in the file"),
        ({"block1/conv/kernel": (3, 3, 3, 4)}, "misshapen", "3x3x1x4.*3x3x3x4.*input.channels: 3"),
    ],
)
def test_a_gap_fails_unless_it_is_to_be_ignored(model, file, change, cause, message):
    source = file({name: SHAPES[name] for name in [*SHAPES][1:]} | change)
    with pytest.raises(WeightsError, match=f"block1/conv/kernel.*{message}.*ignore_missing"):
        start_from(source, model, 3)
    assert loaded(model) == []
    assert causes(start_from(source, model, 3, ignore_missing=True)) == {
        "block1/conv/kernel": cause
    }


@pytest.mark.parametrize(
    ("head", "theirs", "message"),
    [
        ({}, None, "no such head"),
        (dict(zip(HEAD, [(4, 1000), (1000,)], strict=True)), None, "1,000 classes, not 3"),
        (dict(zip(HEAD, [(9, 3), (3,)], strict=True)), None, "features of another size"),
        ({name: SHAPES[name] for name in HEAD}, ["cat", "dog", "owl"], "other classes: owl"),
    ],
)
def test_a_head_that_is_not_for_this_task_is_made_afresh_whole(model, file, head, theirs, message):
    body = {name: shape for name, shape in SHAPES.items() if name not in HEAD}
    report = start_from(file(body | head), model, ["cat", "dog", "hen"], theirs)
    assert (loaded(model), causes(report)) == ([*body], dict.fromkeys(HEAD, "new_head"))
    assert message in described(report)


def test_the_same_classes_in_another_order_keep_their_columns(model, file):
    start_from(file(SHAPES), model, ["cat", "dog", "hen"], ["hen", "cat", "dog"])
    for path in HEAD:
        np.testing.assert_array_equal(model[path].value, np.roll(file.arrays[path], -1, axis=-1))


def test_loading_nothing_is_an_error_that_shows_both_sides(model, file):
    with pytest.raises(WeightsError, match=r"Nothing.*block1/conv/kernel.*net/block1"):
        start_from(file({"net/block1/conv/kernel": (3, 3, 1, 4)}), model, 3, ignore_missing=True)
    with pytest.raises(WeightsError, match=r"Nothing.*exclude_scopes"):
        start_from(file(SHAPES), model, 3, exclude_scopes=["*"])


def test_checkpoint_scope_chooses_the_root(model, file):
    source = file({f"{root}/{n}": s for root in ("student", "teacher") for n, s in SHAPES.items()})
    report = start_from(source, model, 3, checkpoint_scope="teacher")
    for path, variable in model.items():
        np.testing.assert_array_equal(variable.value, file.arrays[f"teacher/{path}"])
    assert sorted(report.unused) == sorted(f"student/{name}" for name in SHAPES)
    with pytest.raises(WeightsError, match=r"'teach'.*student, teacher"):
        start_from(source, model, 3, checkpoint_scope="teach")


def test_a_value_that_is_not_finite_is_named(model, file, tmp_path):
    source = file(SHAPES)
    file.arrays["block10/conv/kernel"][0, 0, 0, 0] = np.nan
    safetensors.numpy.save_file(file.arrays, source)
    with pytest.raises(WeightsError, match="block10/conv/kernel holds values that are not finite"):
        start_from(source, model, 3)


def filled(value, shape=(1, 1, 4, 4)):
    return np.full(shape, value, np.float32)


@pytest.mark.parametrize(
    "layers",
    [
        {f"conv2d_{n + 1}": {f"conv2d_{n + 1}/kernel:0": filled(n)} for n in range(3)},
        {f"convolution2d_{n + 9}": {f"convolution2d_{n + 9}_W:0": filled(n)} for n in range(3)},
        {name: {"kernel:0": filled(n)} for n, name in enumerate(["mobl_z", "mobl_y", "mobl_x"])},
        {"base": {f"conv2d_{n + 9}/kernel:0": filled(n) for n in (2, 0, 1)}},
    ],
    ids=["numbered from one", "keras 1", "renamed since", "nested and partly frozen"],
)
def test_keras_layers_whose_names_say_nothing_are_paired_by_order(tmp_path, layers):
    convolutions = ["conv2d/kernel", "conv2d_1/kernel", "conv2d_2/kernel"]
    model = variables_of(dict.fromkeys(convolutions, (1, 1, 4, 4)) | {p: SHAPES[p] for p in HEAD})
    top = {"conv_preds": {"kernel:0": filled(7, (1, 1, 4, 3)), "bias:0": filled(8, (3,))}}
    start_from(write_keras_2(tmp_path / "weights", layers | top), model, 3)
    assert [variable.value.mean() for variable in model.values()] == [0, 1, 2, 7, 8]


def test_keras_layers_are_not_paired_by_order_with_those_of_another_model(tmp_path):
    model = variables_of({"conv2d/kernel": (1, 1, 4, 4)} | SHAPES)
    source = write_keras_2(tmp_path / "weights", {"conv2d": {"kernel:0": filled(1, (3, 3, 1, 4))}})
    with pytest.raises(WeightsError, match="Nothing"):
        start_from(source, model, 3, ignore_missing=True)


def test_keras_2_s_slashes_match_keras_3_s_underscores_in_any_order(tmp_path):
    model = variables_of(
        {"conv1_a/kernel": (1, 1, 4, 4), "conv1_b/kernel": (1, 1, 4, 4), HEAD[0]: (4, 3)}
    )
    layers = {"conv1/b": {"conv1/b/kernel:0": filled(2)}, "conv1/a": {"kernel:0": filled(1)}}
    start_from(write_keras_2(tmp_path / "weights", layers), model, 3)
    assert [model[f"conv1_{name}/kernel"].value.mean() for name in "ab"] == [1, 2]


def test_a_backbone_s_own_file_fits_a_plug_in_that_nests_it(tmp_path):
    shapes = {"base/first/kernel": (1, 1, 4, 4), "hidden/kernel": (4, 4), "out/kernel": (4, 3)}
    source = write_keras_2(tmp_path / "weights", {"first": {"kernel:0": filled(1)}})
    report = start_from(source, variables_of(shapes), 3, exclude_scopes=["hidden"])
    assert causes(report) == {"hidden/kernel": "excluded", "out/kernel": "new_head"}


@pytest.mark.parametrize(
    ("theirs", "kept"),
    [(["air", "a", "b"], True), (["background", "b", "a"], False), (["background", "a"], False)],
)
def test_a_segmenters_head_is_kept_only_for_the_same_structures_and_its_vae_always(
    file, theirs, kept
):
    def shapes(classes):
        head = dict(zip(HEAD, [(1, 1, 1, 4, classes - 1), (classes - 1,)], strict=True))
        return {"encoder/kernel": (3, 3, 3, 1, 4), **head, "vae/mean/kernel": (4, 3)}

    model = variables_of(shapes(3))
    report = start_from(file(shapes(len(theirs))), model, ["background", "a", "b"], theirs)
    assert causes(report) == ({} if kept else dict.fromkeys(HEAD, "new_head"))
    for path in loaded(model):
        np.testing.assert_array_equal(model[path].value, file.arrays[path])


@pytest.mark.parametrize(("vae", "cause"), [({}, "missing"), ({"vae/kernel": (9, 3)}, "misshapen")])
def test_a_vae_that_the_source_lacks_or_has_for_another_crop_starts_afresh(file, vae, cause):
    shapes = {"encoder/kernel": (3, 3, 3, 1, 4), HEAD[0]: (1, 1, 1, 4, 2)}
    report = start_from(file(shapes | vae), variables_of(shapes | {"vae/kernel": (4, 3)}), 3)
    assert causes(report) == {"vae/kernel": cause}
