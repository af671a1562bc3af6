"""From NIfTI files to masks with a real server and worker, against NumPy, nibabel and Keras."""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from tests.support.cluster import Cluster
from tests.support.scan_files import AS_IS, SHUFFLED, in_world, nifti, opened, tarred
from tests.support.server import checked
from tests.support.volumes import phantom
from tests.support.waiting import wait_for
from tests.worker.importers.tfrecords import record

pytestmark = pytest.mark.heavy

VALUES = np.uint8([0, 1, 4])
SPEC = {
    "dataset": "phantoms",
    "epochs": 8,
    "batch_size": 1,
    "input": {"size": 16},
    "model": {"name": "fcn3d", "filters": [16, 32, 32], "stride": 2},
    "loss": {"name": "dice"},
    "optimizer": {"learning_rate": 0.002},
    "validation": {"regions": {"whole": [1, 4]}},
}
UNET = SPEC | {
    "epochs": 4,
    "loss": {"name": "dice_vae"},
    "model": {"name": "vae_unet3d", "base_filters": 4, "depth": 2, "groups": 1, "dropout": 0},
    "optimizer": {"learning_rate": 0.02},
}
VALIDATION = {
    "small": ((12, 14, 10), (1, 1, 1), AS_IS),
    "large": ((24, 19, 21), (1, 1, 1), SHUFFLED),
    "thick": ((30, 22, 9), (0.75, 1, 2.5), SHUFFLED),
}
SCRIPT = Path(__file__).parents[2] / "examples/segment_with_card.py"


def case_files(folder, seed, shape, spacing=(1, 1, 1), orientation=AS_IS):
    """The second modality is the first one's negative, so that swapping them shows."""
    image, mask = phantom(seed, shape, channels=2)
    parts = {"t1": image[..., 0], "t2": 300 - image[..., 1], "seg": VALUES[mask]}
    return {
        f"{folder}/{part}.nii.gz": nifti(values, spacing, orientation)
        for part, values in parts.items()
    }


def dice(mask, truth):
    """Macro Dice, over the classes that either has."""
    pairs = [(mask == value, truth == value) for value in VALUES[1:]]
    return np.mean([2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in pairs if (a | b).any()])


@pytest.fixture(scope="module")
def files():
    found = {}
    for seed in range(12):
        grid = ((22, 18, 9), (1, 1, 2)) if seed % 4 == 0 else ((16 + seed % 3, 16, 17),)
        found |= case_files(f"train/case{seed}", seed, *grid)
    for seed, (name, grid) in enumerate(VALIDATION.items(), 100):
        found |= case_files(f"val/{name}", seed, *grid)
    return found


@pytest.fixture(scope="module")
def idle(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("segmentation")) as started:
        started.worker = started.start_worker()
        yield started


@pytest.fixture(scope="module")
def cluster(idle, files):
    idle.add_dataset("phantoms", tarred(files))
    idle.run = idle.submit(SPEC)
    idle.best = idle.reaches(idle.run, "succeeded")["best"]
    return idle


@pytest.fixture(scope="module")
def folder(cluster, files):
    """The validation cases, and one of them again in another orientation."""
    shape, spacing, _ = VALIDATION["thick"]
    turned = case_files("val/turned", 102, shape, spacing, [[1, -1], [2, 1], [0, 1]])
    for name, data in (files | turned).items():
        (cluster.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (cluster.folder / name).write_bytes(data)
    return cluster.folder / "val"


def predicted(cluster, run, *arguments):
    """By case: its item, with the mask's file as `data`."""
    done = cluster.cli("predict", run[6:], *arguments, "--json", cwd=cluster.folder)
    return {
        item["source"]: item | {"data": (cluster.folder / item["mask"]).read_bytes()}
        for item in json.loads(done.stdout)
    }


@pytest.fixture(scope="module")
def items(cluster, folder):
    return predicted(cluster, cluster.run, folder)


def scores(items, files):
    return {
        name: dice(in_world(items[name]["data"]), in_world(files[f"val/{name}/seg.nii.gz"]))
        for name in VALIDATION
    }


def listed(cluster, job, **query):
    cases = cluster.api.items(f"{job}/examples", sort="dice", **query)
    return {case["source"].rpartition("/")[2]: case["dice"] for case in cases}


def test_dice_from_the_downloaded_masks_is_what_the_run_reported(cluster, items, files):
    own, reported = scores(items, files), listed(cluster, cluster.run, epoch=cluster.best["epoch"])
    assert reported == pytest.approx(own, abs=1e-9)
    assert list(reported) == sorted(own, key=own.get)
    mean = np.mean(list(own.values()))
    assert cluster.best["metrics"]["val/macro_dice"] == pytest.approx(mean, abs=1e-9)


def test_an_anisotropic_case_larger_than_the_crop_comes_back_on_its_own_grid(items, files):
    mask, truth = opened(items["thick"]["data"]), opened(files["val/thick/seg.nii.gz"])
    assert mask.shape == truth.shape == tuple(items["thick"]["shape"])
    np.testing.assert_array_equal(mask.affine, truth.affine)
    values = np.asarray(mask.dataobj)
    assert dice(values, np.asarray(truth.dataobj)) > 0.75  # The model scores on a coarser grid.
    for structure, value in zip(items["thick"]["structures"], VALUES[1:], strict=True):
        assert structure["volume_ml"] == pytest.approx((values == value).sum() * 0.75 * 2.5 / 1000)


def test_a_scan_stored_in_another_orientation_gives_the_same_mask_in_the_world(items):
    one, other = items["thick"], items["turned"]
    assert one["shape"] != other["shape"]
    np.testing.assert_array_equal(in_world(one["data"]), in_world(other["data"]))


@pytest.mark.slow
def test_an_evaluation_repeats_validation(cluster):
    lines = cluster.cli("evaluate", cluster.run[6:]).stdout.splitlines()
    job = "/evaluations/" + lines[0].split()[1]
    best = cluster.best["metrics"]
    own = {name.removeprefix("val/"): best[name] for name in best if name.startswith("val/")}
    assert cluster.api.read(job)["metrics"] == pytest.approx(own, rel=1e-6)
    cases = listed(cluster, cluster.run, epoch=cluster.best["epoch"])
    assert listed(cluster, job) == cases
    assert [line.split()[1] for line in lines[-3:]] == [f"{one:.4g}" for one in cases.values()]


@pytest.mark.slow
def test_an_evaluation_finds_its_modalities_in_another_spelling_and_order(cluster, files, tmp_path):
    renamed = {
        name.replace("t1.", "t1n.").replace("t2.", "t2w."): data for name, data in files.items()
    }
    (tmp_path / "a.tar").write_bytes(tarred(renamed))
    cluster.cli("dataset", "add", "respelt", tmp_path / "a.tar", "--modalities=t2w,t1n")
    done = json.loads(
        cluster.cli("evaluate", cluster.run[6:], "--dataset=respelt", "--json").stdout
    )
    assert done["warnings"] == []
    assert done["metrics"]["macro_dice"] == pytest.approx(cluster.best["metrics"]["val/macro_dice"])


@pytest.mark.slow
def test_a_model_of_records_and_its_card_take_a_scan_as_it_is_stored(idle, tmp_path):
    cubes = [phantom(seed, (16, 16, 16)) for seed in range(12)]
    data = b"".join(
        record({"x": [*image.flat], "y": [*np.float32(mask).flat]}) for image, mask in cubes
    )
    (tmp_path / "cubes.tfrecord").write_bytes(data)
    idle.cli("dataset", "add", "cubes", tmp_path / "cubes.tfrecord", "--shape=16,16,16")
    idle.reaches(run := idle.submit(SPEC | {"dataset": "cubes", "validation": {}}), "succeeded")
    image, truth = phantom(99, (16, 18, 20))
    (scan := tmp_path / "scan.nii.gz").write_bytes(nifti(image, (0.4, 3, 1), SHUFFLED))
    served = predicted(idle, run, scan)["scan.nii.gz"]["data"]
    assert np.mean(in_world(served) == truth) > 0.95

    idle.cli("download", run[6:], "-o", tmp_path)
    command = [sys.executable, "-I", SCRIPT, "model.keras", "card.json", scan]
    subprocess.run(command, cwd=tmp_path, check=True)
    assert np.mean(in_world((tmp_path / "mask.nii.gz").read_bytes()) != in_world(served)) < 1e-3


@pytest.mark.slow
def test_with_flips_a_mirrored_scan_gives_the_mirrored_mask(cluster, folder, files):
    image = phantom(7, (16, 16, 16))[0][..., 0]
    for part, values in (("t1", image), ("t2", 300 - image)):
        for name, own in (("plain", values), ("mirrored", values[::-1, :, ::-1])):
            (cluster.folder / f"{name}_{part}.nii.gz").write_bytes(nifti(own))
    found = predicted(cluster, cluster.run, folder, *cluster.folder.glob("*.nii.gz"), "--tta=flips")
    mask, mirrored = (in_world(found[name]["data"]) for name in ("plain", "mirrored"))
    assert mask.any()
    assert np.mean(mask != mirrored[::-1, :, ::-1]) < 1e-3  # Sums in another order may tip a tie.

    done = cluster.cli("evaluate", cluster.run[6:], "--tta=flips", "--json")
    own = scores({name: found[f"val/{name}"] for name in VALIDATION}, files)
    assert listed(cluster, "/evaluations/" + json.loads(done.stdout)["id"]) == pytest.approx(own)


@pytest.mark.slow
@pytest.mark.parametrize(("spec", "name"), [(SPEC, "small"), (UNET, "thick")], ids=["fcn", "unet"])
def test_the_card_is_enough_to_get_the_same_mask(cluster, folder, items, spec, name, tmp_path):
    run = cluster.run
    if spec is UNET:  # It has no channel for the background.
        cluster.reaches(run := cluster.submit(spec | {"validation": {"tta": "flips"}}), "succeeded")
        items = predicted(cluster, run, folder)
    cluster.cli("download", run[6:], "-o", tmp_path)
    scans = [folder / name / f"{part}.nii.gz" for part in ("t2", "t1")]
    command = [sys.executable, "-I", SCRIPT, "model.keras", "card.json", *scans]
    subprocess.run(command, cwd=tmp_path, check=True)
    own, served = opened((tmp_path / "mask.nii.gz").read_bytes()), opened(items[name]["data"])
    np.testing.assert_array_equal(own.affine, served.affine)
    assert np.unique(own.dataobj).tolist() == VALUES.tolist()
    # The stock layers round differently, which may tip a voxel at the threshold.
    assert np.mean(np.asarray(own.dataobj) != np.asarray(served.dataobj)) < 1e-3


def peak_until_done(cluster, path):
    """In bytes: the highest mark that the kernel keeps for a job's process, with its helpers."""
    peaks = {}

    def done():
        for child in cluster.worker.children():
            with suppress(psutil.NoSuchProcess, OSError):
                for process in (child, *child.children(recursive=True)):
                    status = Path(f"/proc/{process.pid}/status").read_text()
                    if mark := status.partition("VmHWM:")[2]:
                        peaks[process.pid] = int(mark.split()[0]) * 1024
        found = cluster.api.read(path)
        assert found["state"] != "failed", found
        return found["state"] in ("ready", "succeeded") and not cluster.worker.children()

    wait_for(done, path, 500)
    return sum(peaks.values())


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")
def test_a_case_of_brats_size_imports_validates_and_predicts_in_under_4_gb(idle):
    def case(folder, seed):
        image, mask = phantom(seed, (240, 240, 155))
        scan = nifti(image[..., 0].astype(np.int16))
        parts = dict.fromkeys(("t1", "t1ce", "t2", "flair"), scan) | {"seg": nifti(VALUES[mask])}
        return {f"{folder}/{part}.nii.gz": data for part, data in parts.items()}

    def upload(files):
        return checked(idle.api.post("/uploads", content=tarred(files)))["id"]

    validation, peaks = case("val/b", 1), {}
    cases = case("train/a", 0) | validation | case("val/c", 2) | case("val/d", 3)
    idle.api.write("/datasets", {"name": "big", "upload": upload(cases)})
    peaks["import"] = peak_until_done(idle, "/datasets/big")
    run = idle.submit(UNET | {"dataset": "big", "epochs": 1, "input": {"size": 64}})
    peaks["training"] = peak_until_done(idle, run)
    created = idle.api.write(f"{run}/checkpoints/best/predictions", {"upload": upload(validation)})
    job = f"/predictions/{created['id']}"
    peaks["prediction"] = peak_until_done(idle, job)
    print({name: f"{peak / 1e9:.2f} GB" for name, peak in peaks.items()})
    assert all(0 < peak < 4e9 for peak in peaks.values()), peaks

    mask = in_world(idle.api.get(f"{job}/items/0/mask.nii.gz").content)
    own = dice(mask, in_world(validation["val/b/seg.nii.gz"]))
    assert listed(idle, run)["b"] == pytest.approx(own, abs=1e-9)
