"""A segmenter's prediction job, with a threshold on each modality in the model's place."""

import csv
import gzip
import io
from types import SimpleNamespace

import nibabel
import numpy as np
import pytest

from tests.support.children import Bench
from tests.support.datasets import resolved
from tests.support.scan_files import SHUFFLED, in_world, nifti, opened, tarred
from tests.support.volumes import phantom, volume_facts
from towerwatch.formats.segmented_item import decode_item
from towerwatch.wire.protocol import PredictJob, TrainedModel
from towerwatch_worker.child.context import JobError, JobInterruptedError
from towerwatch_worker.inference.predicting_masks import predict_masks
from towerwatch_worker.volumes.resampling import resample_labels

FACTS = volume_facts(channels=2)
CLASSES = phantom(0)[1]
TRUTH = np.uint8([0, 1, 4])[CLASSES]
IMAGE = np.stack([CLASSES == 1, CLASSES == 2], axis=-1).astype(np.float32)
T1, T2, BOTH = nifti(IMAGE[..., 0]), nifti(IMAGE[..., 1]), nifti(IMAGE)


def threshold(image, shape):
    found = image > image.max(axis=(0, 1, 2)) / 2
    return resample_labels(np.uint8(found @ [1, 2]), shape)


@pytest.fixture
def predict(tmp_path):
    bench = Bench(tmp_path)
    model = TrainedModel(
        run_name="m", spec=resolved(FACTS), classes=["background", "=one", "two"], max_side=None,
        volumes=FACTS.volumes, state=bench.put(b""),
    )  # fmt: skip

    def run(
        data, filename="up", context=None, segment=threshold, item_count=0, error_count=0, **facts
    ):
        volumes = FACTS.volumes.model_copy(update=facts)
        job = PredictJob(
            model=model.model_copy(update={"volumes": volumes}), tta="none", filename=filename,
            upload=bench.put(data), top=3, embedding=False,
            item_count=item_count, error_count=error_count,
        )  # fmt: skip
        context = context or bench.context()
        predict_masks(job, context, segment)
        return results(context)

    run.context = bench.context
    return run


def results(context):
    found = SimpleNamespace(items=[], masks=[], csv="")
    for sequence in context.outbox.sequences():
        if (report := context.outbox.read(sequence)).kind == "predicted":
            files = (context.outbox.file(sequence, ref) for ref in report.attachments())
            item, rows, *mask = (file.read_bytes() for file in files)
            found.items.append(decode_item(item))
            found.masks += mask
            found.csv += rows.decode()
            assert (report.first, report.errors) == (found.items[-1].index, 1 - len(mask))
    return found


def test_one_file_comes_back_on_its_own_grid_with_the_data_sets_values(predict):
    data, seen = nifti(IMAGE, (3, 1, 2), SHUFFLED), []
    found = predict(data, "a_seg", segment=lambda *given: seen.append(given) or threshold(*given))
    (item,), (mask,), source = found.items, found.masks, opened(data)
    assert seen[0][0].shape == (36, 14, 20, 2)
    assert tuple(item.shape) == opened(mask).shape == source.shape[:3]
    np.testing.assert_array_equal(opened(mask).affine, source.affine)
    np.testing.assert_array_equal(in_world(mask), TRUTH)
    volumes = {one.value: one.volume_ml for one in item.structures}
    assert volumes == pytest.approx({value: np.sum(value == TRUTH) * 0.006 for value in (1, 4)})


@pytest.mark.parametrize(("spacing", "shape"), [(1, (14, 10, 12)), (1 / 3, (42, 30, 36))])
def test_a_model_of_records_gets_the_array_as_the_file_stores_it(predict, spacing, shape):
    data, seen = nifti(IMAGE, (3, 1, 2), SHUFFLED), []
    found = predict(
        data,
        segment=lambda *given: seen.append(given[0]) or threshold(*given),
        has_geometry=False,
        spacing=[spacing] * 3,
    )
    assert seen[0].shape == (*shape, 2)
    np.testing.assert_array_equal(
        threshold(seen[0], (14, 10, 12)), opened(data).dataobj[:] @ [1, 2]
    )
    np.testing.assert_array_equal(in_world(found.masks[0]), TRUTH)
    assert found.items[0].structures[0].volume_ml == pytest.approx(np.sum(TRUTH == 1) * 0.006)


def test_an_archive_has_cases_in_every_layout_and_any_order(predict):
    files = {
        "b_0001.nii.gz": T2,
        "c/T2.nii.gz": nifti(IMAGE[..., 1], orientation=SHUFFLED),
        "d/d_t1.nii": gzip.decompress(T1),
        "imagesTs/e.nii.gz": BOTH,
        "../a.nii.gz": BOTH,
        "c/t1.nii.gz": T1,
        "d/d_t2.nii.gz": T2,
        "b_0000.nii.gz": T1,
    }
    skipped = ["c/seg.nii.gz", "d/d_seg.nii.gz", "d/d_flair.nii.gz", "labelsTs/e.nii.gz", "._b"]
    found = predict(tarred(files | dict.fromkeys(skipped, T1) | {"dataset.json": b"{}"}))
    assert [one.source for one in found.items] == [
        "b",
        "../a.nii.gz",
        "c",
        "d",
        "imagesTs/e.nii.gz",
    ]
    np.testing.assert_array_equal(list(map(in_world, found.masks)), [TRUTH] * 5)


def test_a_bad_case_is_its_own_error_and_the_rest_go_on(predict):
    cases = {
        "It has no file for the modality 't2'": {"a/t1.nii.gz": T1},
        "t2.nii.gz: It is on another grid": {
            "b/t1.nii.gz": T1,
            "b/t2.nii.gz": nifti(IMAGE[..., 1], (1, 1, 2)),
        },
        "t2.nii.gz: It is cut short": {"c/t1.nii.gz": T1, "c/t2.nii.gz": T2[:-20]},
        "It is a picture": {"d/x.png": b"\x89PNG\r\n"},
        "It has 1 channel, and 2 are needed": {"e/x.nii.gz": T1},
        "Its voxels are 1000x1000x1000 mm": {"f/x.nii.gz": nifti(IMAGE, [1000] * 3)},
        "It is empty": {"g/x.nii.gz": b""},
    }
    files = {name: data for case in cases.values() for name, data in case.items()}
    found = predict(tarred(files | {"h/=1.nii.gz": BOTH, "=2.nii.gz": BOTH}))
    for item, start in zip(found.items[1:-1], cases, strict=True):
        assert item.error.startswith(start)

    rows = list(csv.DictReader(io.StringIO(found.csv)))
    assert [row["index"] for row in rows] == list("00123456788")
    assert [rows[0][key] for key in ("source", "structure")] == ["'=2.nii.gz", "'=one"]
    assert (rows[2]["error"], rows[2]["angle"]) == (found.items[1].error, "")
    assert float(rows[-1]["width_mm"]) == found.items[-1].structures[1].section.rectangle.width


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\xff\xd8\xff", "No case could be segmented. up: It is a picture"),
        (BOTH[:-20], "up: It is cut short"),
        (tarred({"a_seg.nii.gz": T1}), "'up' holds no scans"),
        (tarred({"t1.nii.gz": T1}), "up: It has no file for the modality"),
    ],
    ids=["picture", "cut", "truth", "half"],
)
def test_an_upload_with_nothing_to_segment_fails(predict, data, cause):
    with pytest.raises(JobError, match=cause):
        predict(data)


def test_a_scan_without_an_orientation_or_with_a_blank_modality_gets_a_warning(predict):
    bare = nibabel.Nifti1Image(IMAGE, None).to_bytes()
    found = predict(tarred({"a.nii": BOTH, "b.nii": bare, "c.nii": nifti(IMAGE * [1, 0])}))
    clean, (unoriented,), (blank,) = (item.warnings for item in found.items)
    assert (clean, len(found.masks)) == ([], 3)
    assert "mirrored" in unoriented
    assert "its t2 is the same" in blank


def test_a_case_with_too_many_probabilities_is_its_own_error(predict, limit):
    limit(probabilities=3 * CLASSES.size)
    fits, over = predict(tarred({"a.nii.gz": BOTH, "b.nii.gz": nifti(IMAGE, (1, 1, 2))})).items
    assert fits.error is None
    assert "3 classes have 10,080 probabilities" in over.error
    assert "coarser spacing" in over.error


def test_a_stopped_attempt_and_the_next_give_each_item_once(predict):
    data, context = tarred({"b.nii.gz": BOTH, "c.png": b"", "a.png": b""}), predict.context()

    def stopping(*given):
        context.stop.set()
        return threshold(*given)

    with pytest.raises(JobInterruptedError):
        predict(data, context=context, segment=stopping)
    first, rest, whole = results(context), predict(data, item_count=2, error_count=1), predict(data)
    assert (first.items + rest.items, first.csv + rest.csv) == (whole.items, whole.csv)
