"""Each backbone, on a file that Keras wrote, against the stock model and its `preprocess_input`."""

import typing

import pytest

from tests.worker.weights.samples import (
    DEVIATION,
    assert_close,
    build,
    causes,
    embeddings,
    pictures,
    start_from,
    stock_model,
)
from towerwatch.spec.models import Application

pytestmark = [pytest.mark.heavy, pytest.mark.filterwarnings("ignore:`input_shape` is undefined")]


def ours(application, classes, side):
    return build(classes, side, name="keras_application", application=application)


def test_mobilenet_v2_loads_an_hdf5_model_with_its_top(tmp_path):
    stock, prepared = stock_model("MobileNetV2", 32, classes=4, classifier_activation=None)
    stock.save(tmp_path / "stock.h5")
    model, variables = ours("MobileNetV2", 4, 32)
    report = start_from(tmp_path / "stock.h5", variables, 4)
    assert (report.fresh, report.unused) == ([], [])
    assert_close(model(pictures(32)), stock(prepared))


@pytest.mark.slow
def test_resnet50_loads_a_backbone_from_inside_someone_s_model(tmp_path):
    import keras

    stock, prepared = stock_model("ResNet50", 32, include_top=False, pooling="avg")
    keras.Sequential([stock, keras.layers.Dense(9)]).save(tmp_path / "theirs.keras")
    model, variables = ours("ResNet50", 4, 32)
    report = start_from(tmp_path / "theirs.keras", variables, 4)
    assert {fresh.message for fresh in report.fresh} == {"The file's head has 9 classes, not 4."}
    assert_close(embeddings(model, pictures(32)), stock(prepared))


@pytest.mark.slow
def test_efficientnet_normalizes_as_its_file_means_it_to(tmp_path):
    from towerwatch_worker.models.building import take_in_weights

    stock, prepared = stock_model("EfficientNetB0", 32, include_top=False, pooling="avg")
    model, variables = ours("EfficientNetB0", 4, 32)
    expected = stock(prepared)

    # The published files have the deviation in the place of the variance.
    for stored in (DEVIATION**2, DEVIATION):
        stock.layers[2].adapt_variance.assign(stored)
        stock.save_weights(tmp_path / "stock.weights.h5")
        start_from(tmp_path / "stock.weights.h5", variables, 4)
        take_in_weights(model)
        assert_close(embeddings(model, pictures(32)), expected)


@pytest.mark.slow
@pytest.mark.parametrize("application", typing.get_args(Application))
def test_every_application_matches_keras_and_exports_as_stock_layers(tmp_path, application):
    import keras

    side = 75 if application in ("InceptionV3", "Xception") else 32
    keras.layers.Conv2D(1, 1)  # Shifts the automatic names, as any earlier model would.
    stock, prepared = stock_model(application, side, include_top=False, pooling="avg")
    stock.save(tmp_path / "stock.h5")
    model, variables = ours(application, 4, side)
    report = start_from(tmp_path / "stock.h5", variables, 4)
    assert set(causes(report).values()) == {"new_head"}

    model.save(tmp_path / "model.keras")
    exported = keras.saving.load_model(tmp_path / "model.keras")
    assert all(type(op).__module__.startswith("keras.src.") for op in exported.operations)
    # The deepest random models magnify the rounding of their first layer to 0.4%.
    assert_close(embeddings(exported, pictures(side)), stock(prepared), share=0.02)
    for file in tmp_path.iterdir():
        file.unlink()
