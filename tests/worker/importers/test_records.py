"""Pictures in TFRecord files."""

import gzip
import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from tests.worker.importers.tfrecords import examples, framed, record
from tests.worker.importers.uploads import Import, encoded, noise, pictures, tar_of, zip_of
from towerwatch_worker.child.context import JobError
from towerwatch_worker.child.launch import child_environment

TRAIN, VALIDATION = examples("t", [0, 1, 0, 1]), examples("v", [0, 1])
BOTH = {"train.record": TRAIN, "validate.record": VALIDATION}
ONE = len(TRAIN) // 4

TENSORFLOW_WRITES = """
import json, sys, pathlib, tensorflow as tf
for name, compression, rows in json.load(sys.stdin):
    with tf.io.TFRecordWriter(name, compression) as writer:
        for path, label in rows:
            example = tf.train.Example()
            features = example.features.feature
            features["image/encoded"].bytes_list.value.append(pathlib.Path(path).read_bytes())
            features["image/fullpath"].bytes_list.value.append(path.encode())
            features["image/class/label"].int64_list.value.append(label)
            writer.write(example.SerializeToString(deterministic=True))
"""


@pytest.mark.heavy
def test_what_tensorflow_writes_is_read_pixel_for_pixel(imported, tmp_path):
    labels = {f"é{n}.png": label for n, label in enumerate([0, 300, 2, 0, 300, 2])}
    for name in labels:
        (tmp_path / name).write_bytes(encoded(noise(name, (200, 200, 3))))
    rows = list(labels.items())
    plan = [("train.record", "GZIP", rows[:3]), ("validation-00000-of-00001", "", rows[3:])]
    command, text = [sys.executable, "-c", TENSORFLOW_WRITES], json.dumps(plan).encode()
    subprocess.run(command, input=text, cwd=tmp_path, env=child_environment([]), check=True)
    files = {name: (tmp_path / name).read_bytes() for name, *_ in plan}

    result = imported(zip_of(files))
    assert (result.facts.classes, result.problems) == (["0", "2", "300"], [])
    assert result.sources("validation") == set(list(labels)[3:])
    for name, label in labels.items():
        assert result.label(name) == str(label)
        np.testing.assert_array_equal(result.pixels(name), noise(name, (200, 200, 3)))
    keys = ("image/encoded", "image/fullpath", "image/class/label")
    ours = [dict(zip(keys, ((tmp_path / n).read_bytes(), n, k), strict=True)) for n, k in rows[3:]]
    assert b"".join(map(record, ours)) == files["validation-00000-of-00001"]


def test_packing_sharding_and_order_make_no_difference(imported):
    whole = examples("a", [0, 1] * 20)
    first, second = whole[: 7 * ONE], whole[7 * ONE :]
    shards = {"x/pets-00001-of-00002": gzip.compress(first), "x/pets-00000-of-00002": second}
    uploads = [whole, gzip.compress(whole), zip_of(shards), tar_of(shards, compression="gz")]
    results = [imported(upload) for upload in uploads]
    assert [(result.facts, result.problems) for result in results] == [(results[0].facts, [])] * 4
    assert (results[0].facts.layout, len(results[0].rows)) == ("records", 40)


@pytest.mark.parametrize(
    ("name", "split"),
    [
        ("pets_validation_00000-of-00001.tfrecord", "validation"),
        ("eval.tfrecords.gz", "validation"),
        ("val/00.tfrec", "validation"),
        ("pets-test.tfrecord-00000-of-00001", "test"),
        ("latest.record", "train"),
        ("train_val.record", "train"),
    ],
)
def test_a_file_s_name_gives_its_split(imported, name, split):
    files = {f"test/{file}": data for file, data in (BOTH | {name: examples("x", [1])}).items()}
    result = imported(zip_of(files))
    assert result.rows[f"{name}, record 1"].split == split
    assert result.listed == ({(name, "doubtful_layout")} if split == "train" else set())


@pytest.mark.parametrize(
    ("labels", "texts", "given", "classes"),
    [
        ([2, 10], None, None, ["2", "10"]),
        ([0, 1], ["zebra", "ant"], None, ["zebra", "ant"]),
        ([0, 1], ["crane", "crane"], None, ["crane (0)", "crane (1)"]),
        ([0, 1], ["zebra", "ant"], ["b", "a"], ["b", "a"]),
        ([1, 2], None, ["b", "a"], ["b", "a"]),
        ([1, 2], None, ["background", "b", "a"], ["background", "b", "a"]),
        (["cat", "dog"], None, None, ["cat", "dog"]),
    ],
)
def test_classes_keep_the_order_of_their_numbers(imported, labels, texts, given, classes):
    more = {"image/class/text": texts * 2} if texts else {}
    result = imported(examples("a", labels * 2, **more), classes=given)
    assert result.facts.classes == classes
    assert [result.label(f"pets, record {n}") for n in (1, 2)] == classes[-2:]
    assert result.listed == {(name, "missing_class") for name in classes[:-2]}


def test_clashing_class_names_and_sources_lose_no_example(imported):
    result = imported(examples("a", [0, 0, 1, 1], label_text="abcc", filename="xxyz"))
    assert (result.facts.classes, result.listed) == (["0", "c"], {("0", "doubtful_label")})
    assert set(result.rows) == {"x (pets, record 1)", "x (pets, record 2)", "y", "z"}


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


MORE = examples("m", [0, 1, 0])
FAULTS = {
    "cut in a record": (MORE[:-20], 2, "", "cut short after record 2"),
    "cut in a header": (MORE[: ONE + 5], 1, "", "cut short after record 1"),
    "gzip cut": (gzip.compress(MORE, 0)[:-30], 2, "", "cut short after record 2"),
    "length": (flipped(MORE, ONE), 1, "", "damaged after record 1"),
    "first length": (flipped(MORE, 0), 0, "", "does not start as TFRecords"),
    "empty": (b"", 0, "", "empty"),
    "data": (flipped(MORE, ONE + 50), 2, ", record 2", "checksum"),
    "no example": (framed(b"\xff\xff") + MORE, 3, ", record 1", "features: none"),
    "unlabelled": (MORE + examples("u", [-1]), 3, ", record 4", "in image/class/label or label"),
    "no picture": (record({"image": b"?", "label": 0}), 0, ", record 1", "not a picture"),
}


@pytest.mark.parametrize(("data", "kept", "place", "message"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_named_and_the_sound_records_are_kept(imported, data, kept, place, message):
    result = imported(tar_of({"train2.record": data} | BOTH | {"LICENSE": b"MIT"}))
    (problem,) = result.problems
    assert (problem.file, len(result.rows)) == ("train2.record" + place, 6 + kept)
    assert message in problem.message


def test_a_missing_shard_is_listed(imported):
    result = imported(zip_of({"a-00000-of-00003": TRAIN, "a-00002-of-00003": VALIDATION}))
    assert result.listed == {("a-*-of-00003", "missing_shard")}
    assert "Number 1 " in result.problems[0].message


@pytest.mark.parametrize(
    ("upload", "options", "message"),
    [
        (record({"text": "hi", "y": 1}) * 500, {}, r"(?s)in pets \(100\).*features: text, y"),
        (examples("a", [0, 1, 2]), {"classes": ["a", "b"]}, "from 0 to 2, and classes has 2"),
        (examples("a", [0, "cat"]), {}, "others with text"),
        (zip_of(pictures("cat", "dog")), {"classes": ["a", "b"]}, "pictures in cat"),
    ],
    ids=["other features", "too few names", "mixed labels", "no records"],
)
def test_records_that_cannot_work_say_why(imported, upload, options, message):
    with pytest.raises(JobError, match=message):
        imported(upload, **options)


def test_records_beside_class_folders_need_a_choice_but_logs_do_not(imported):
    pets = pictures("cat", "dog")
    with pytest.raises(JobError, match="Set layout to `records` or to `folders`"):
        imported(zip_of(pets | BOTH))
    assert imported(zip_of(pets | BOTH), layout="records").facts.classes == ["0", "1"]
    logged = imported(zip_of(pets | {"events.out.tfevents.1": framed(b"\x09" + bytes(8))}))
    assert (logged.facts.classes, logged.problems) == (["cat", "dog"], [])


@pytest.mark.parametrize("pack", [zip_of, tar_of, lambda files: gzip.compress(files["a"], 1)])
def test_a_file_far_over_the_limit_on_a_picture_is_streamed(tmp_path, limit, pack):
    limit(file_bytes=1 << 20)
    padded = [
        record({"image": encoded(noise(str(n))) + bytes(200_000), "label": n % 2})
        for n in range(200)
    ]
    run = Import(tmp_path, pack({"a": framed(bytes(3 << 20)) + b"".join(padded)}), threads=1)
    tracemalloc.start()
    try:
        run.run()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (len(run.rows), [problem.kind for problem in run.problems]) == (200, ["too_large"])
    assert peak < 15_000_000  # of 43 MB
