"""The commands with a run on volumes, and the names that masks are saved under."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.fake_segmenter import add_volumes, score_epoch, segment
from tests.support.volumes import case_of, phantom
from towerwatch_cli.masks import mask_names


@pytest.mark.parametrize(
    ("sources", "stems"),
    [
        (["in/a.nii.gz", "in/b.NII", "in/损失"], ["a", "b", "损失"]),
        (["in/x/a.nii", "in/y/a.nii"], ["x_a", "y_a"]),
        (["a.nii", "A.nii.gz", "a-2"], ["a", "A-2", "a-2-2"]),
        (["../../.a", "/etc/b", "C:\\c\x1b\n", "..", "-f"], ["a", "etc_b", "C_c", "scan", "f"]),
        (["猫" * 200 + "1", "猫" * 200 + "2"], ["猫" * 66 + "1", "猫" * 66 + "2"]),
    ],
)
def test_masks_get_plain_and_distinct_names(sources, stems):
    assert mask_names(sources) == [f"{stem}_mask.nii.gz" for stem in stems]


@pytest.mark.heavy
def test_a_segmenter_from_its_run_to_its_masks(server, cli, worker, tmp_path):
    cases = [case_of(*phantom(seed)) for seed in range(3)]
    add_volumes(server.api, worker, cases, train=2)
    run = cli("submit", "--set=dataset=scans", "--set=epochs=1").out.strip()
    score_epoch(worker.claim().start(), [cases[2].truth.read()], [[0.25, 0.5]]).end()
    heading, row = (line.split() for line in cli("runs").out.splitlines())
    assert (heading[5], row[5]) == ("DICE", "0.375")

    (tmp_path / "a.nii").write_bytes(b"x")
    stored = server.stored_files()
    for flag in ("--top=5", "--embedding", "--tta=ten_crop", "--output=b.nii.gz"):
        assert flag.partition("=")[0] in cli("predict", run, "a.nii", flag, status=1).err
    assert server.stored_files() == stored

    def work():
        attempt = worker.claim(wait=30)
        segment(attempt, 0, "notes")
        segment(attempt, 1, "../a.nii", b"one")
        segment(attempt, 2, "a.nii.gz", b"two")
        attempt.end()

    with ThreadPoolExecutor(1) as pool:
        pool.submit(work)
        done = cli("predict", run, "a.nii")
    (folder,) = tmp_path.glob("masks-*")
    saved = {file.name: file.read_bytes() for file in folder.iterdir()}
    assert saved == {"a_mask.nii.gz": b"one", "a-2_mask.nii.gz": b"two"}
    assert done.out.splitlines()[1].endswith("It is text.")
    assert done.out.splitlines()[2].split()[:4] == ["../a.nii", "bright", "1", "0.000"]
    assert "2 segmented, 1 failed" in done.err

    show = ("prediction", "show", folder.name.removeprefix("masks-"), "-o")
    assert "--overwrite" in cli(*show, folder, status=1).err
    files = [item["mask"] for item in json.loads(cli(*show, "new", "--json").out)]
    assert files == [None, "new/a_mask.nii.gz", "new/a-2_mask.nii.gz"]
