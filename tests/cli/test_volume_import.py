"""The flags of `dataset add` for volumes, and its report of them."""

import threading

import pytest

from tests.support.volumes import case_of, phantom, store_cases
from towerwatch.connection import TowerwatchError
from towerwatch.wire import reports
from towerwatch_cli.import_flags import normalizations, pairs


@pytest.mark.heavy
def test_the_flags_reach_the_worker_and_the_report_speaks_of_cases(cli, worker, tmp_path):
    (tmp_path / "a.zip").write_bytes(b"scans")
    seen = []

    def import_it():
        attempt = worker.claim(wait=30)
        seen.append(attempt.job.options.model_dump(exclude_defaults=True))
        files = store_cases(attempt.put, [case_of(*phantom(n)) for n in range(3)], train=2)
        written = [reports.ShardWritten(file=shard) for shard in files.shards]
        attempt.report(*written, reports.Imported(**dict(files)))
        attempt.end()

    threading.Thread(target=import_it, daemon=True).start()
    flags = (
        r"--group-pattern=_(\d+) --group-size=2 --label-map=4=3,5=0 --label-map=-1=0 --classes=a "
        "--modalities=t1,t2 --normalization=CT,none --ct-window=-200,300 --spacing=1x1x2.5 "
        "--shape=4,5,6"
    )
    report = " ".join(cli("dataset", "add", "scans", "a.zip", *flags.split()).out.split())
    assert seen == [
        {
            "group_pattern": r"_(\d+)",
            "group_size": 2,
            "label_map": {4: 3, 5: 0, -1: 0},
            "classes": ["a"],
            "modalities": ["t1", "t2"],
            "normalization": ["ct", "none"],
            "ct_window": [-200, 300],
            "spacing": [1, 1, 2.5],
            "shape": [4, 5, 6],
        }
    ]
    for part in ("2 cases", "t1 (zscore)", "1 x 1 x 1 mm", "12 x 14 x 10 voxels", "dark 2 1 4% 4"):
        assert part in report


def test_a_mask_is_refused_with_another_layout(cli):
    result = cli(
        "dataset", "add", "scans", "a.zip", "--mask=lesion", "--layout=decathlon", status=1
    )
    assert "cannot go with mask" in " ".join(result.err.split())


def test_a_misspelt_flag_says_what_it_takes():
    with pytest.raises(TowerwatchError, match="Write OLD=NEW"):
        pairs(["4-3"])
    with pytest.raises(TowerwatchError, match="to both 3 and 2"):
        pairs(["4=3", "4=2"])
    with pytest.raises(TowerwatchError, match="There are: zscore, nonzero, ct, none"):
        normalizations("z-score")
