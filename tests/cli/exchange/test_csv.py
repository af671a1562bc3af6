"""A CSV log gives the same points however it was saved, or an error that names the cause."""

import math
from pathlib import Path

import pytest

from towerwatch.connection import TowerwatchError
from towerwatch_cli.exchange.csv_reading import read_csv
from towerwatch_cli.exchange.source import Source

CLEAN = "epoch,loss,val_loss\n0,1234.5,NA\n1,0.25,-0.00001\n"
POINTS = [("train/loss", 0, 1234.5), ("train/loss", 1, 0.25), ("val/loss", 1, -1e-5)]


@pytest.fixture
def read(tmp_path):
    def points(content, step_column=None, mark=None):
        file, source = tmp_path / "log.csv", Source("", "")
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        found = sorted(point[:3] for point in read_csv(file, source, step_column, mark))
        return found, source.remarks

    return points


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        CLEAN.replace(",", "   "),
        CLEAN.replace(",", " | "),
        CLEAN.replace("\n", ",,\n,,,,\n"),
        "Loss by epoch\nepoch,3\n\n# seed 0\n" + CLEAN + "# done\n",
        "epoch;loss;val_loss\n-;nats;nats\n0;1234.5;\n1;0.250;-0,00001\n",
        "sep=;\nepoch;loss;val_loss\n0;1.234,5;#N/A\n1;0,25;-1,00E-05\n",
        "epoch;loss;val_loss\n0;1\u202f234,5;\n1;25 %;\u22120,00001\n",
        '"Val Loss","EPOCH"," Loss "\n"-1e-5","1.0","+.25"\n"","0","1,234.5"\n',
        CLEAN.replace("1234.5", "\uff11\uff12\uff13\uff14\uff0e\uff15"),
        "epoch,phase,loss\n0,train,1234.5\n1,Train,0.25\n1,valid,-1e-5\n",
        "step,split,key,value\n0,train,loss,1234.5\n1,train,loss,.25\n1,val,val/loss,-1e-5\n",
        "epoch,training_loss,eval_loss\n0,1234.5,\n1,0.25,-1e-05\n",
        ",loss,val_loss\n0,1234.5,\n1,0.25,-1e-05\n",
        "epoch,loss\n0,1234.5\nepoch,val_loss,loss\n1,-1e-5,0.25\n",
        'name,step,value\n"train/loss",0,1234.5\ntrain/loss,1,0.25\n\'val/loss,1,-1e-5\n',
    ],
)
def test_every_way_of_saving_gives_the_same_points(read, saved):
    assert read(saved) == (POINTS, [])


@pytest.mark.parametrize(
    ("saved", "remark"),
    [
        (CLEAN + "2,0.1", "Row 4 has 2 cells where the header has 3, so it is left out"),
        (",epoch,loss,val_loss\n0,0,1234.5,\n1,1,0.25,-1e-05\n", "numbers: column 1."),
        (CLEAN + "Mean,617,0\n", "Row 4 has 'Mean' for its epoch, so it is left out"),
        (
            "name,step,value\ntrain/loss,0,1234.5\ntrain/loss,1,.25\nval/loss,1,-1e-5\nTotal,2,1235",
            "Row 5 sums those above",
        ),
        ("epoch,loss,val_loss,wall_time\n0,1234.5,,0\n1,.25,-1e-5,12.5", "wall_time is left out"),
        ("epoch,mode,loss,val_loss\n0,train,1234.5,\n1,train,.25,-1e-5", "numbers: mode."),
        ('epoch,f1,loss,val_loss\n0,"[1, 0]",1234.5,\n1,"[1, 1]",.25,-1e-5', "numbers: f1."),
        ("epoch,loss,val_loss,timestamp\n0,1234.5,,1/2/24\n1,.25,-1e-5,2/2/24", "timestamp is"),
    ],
)
def test_what_is_left_out_is_said(read, saved, remark):
    points, [said] = read(saved)
    assert points == POINTS
    assert remark in said


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("", "it is empty"),
        (b"PK\x03\x04", "Save the sheet as CSV"),
        (bytes(range(256)), "no header"),
        ("loss,accuracy\n1,2\n", "--step-column"),
        ("epoch,loss\n", "no numbers under its header"),
        ("epoch;loss\n0;1,234\n", "row 2: '1,234' under loss may have a decimal mark .* --decimal"),
        ("epoch;loss\n0;6.304.654\n", "--decimal"),
        ("epoch;a;b;c\n0;0,5;0.5;1.234\n", "row 2: '1.234' under c may have"),
        ("epoch;loss\n0;0,5\n1;6.304.654\n", "row 3: '6.304.654' under loss may have"),
        ("epoch,loss\n0,0.5\n1,#VALUE!\n", "row 3: '#VALUE!' under loss is not a number"),
        ("epoch,loss\n0,0,5\n", "row 2 has 3 cells where the header has 2"),
        ("epoch,a,b\n0,1\n1,2,3\n", "row 2 has 2 cells where the header has 3"),
        ("epoch,loss\n,1\n1,2\n", "row 2 has '' for its epoch"),
        ("epoch,loss\n0.5,1\n", "'0.5' under epoch is not a whole number"),
        ("step,loss\n1e99,1\n", "'1e99' under step is not a whole number"),
        ("epoch,loss,Loss\n0,1,2\n", "'loss' and 'Loss' are one series"),
        ("run,key,step,value\na,loss,0,1\nb,loss,0,2\n", "row 3 is of another run"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused(read, saved, cause):
    with pytest.raises(TowerwatchError, match=cause):
        read(saved)


def test_a_number_that_could_be_two_is_read_as_its_neighbours_are(read):
    points, _ = read("step;a;b\n500;0.5;0,5\n1.000;1.250;1.250\n")
    assert points == [("a", 500, 0.5), ("a", 1000, 1.25), ("b", 500, 0.5), ("b", 1000, 1250)]
    assert read("step;a;b\n1;0,5;1,250\n")[0] == [("a", 1, 0.5), ("b", 1, 1.25)]
    assert read("step,a\n1,1.250\n")[0] == [("a", 1, 1.25)]


def test_a_series_may_be_called_total(read):
    points = [("a", 1, 1), ("total", 1, 1), ("total", 3, 2)]
    assert read("name,step,value\na,1,1\ntotal,1,1\ntotal,3,2\n") == (points, [])


@pytest.mark.parametrize("time", ["1700000000.25", *(f"170000000025{'0' * n}" for n in (1, 4, 7))])
def test_times_are_read_in_any_unit_down_to_nanoseconds(tmp_path, time):
    (file := tmp_path / "log.csv").write_text(f"step,timestamp,loss\n1,{time},2\n")
    assert list(read_csv(file, Source("", ""), None, None)) == [("loss", 1, 2, 1700000000.25)]


def test_a_segmenters_log_gets_the_names_of_our_own_series(read):
    header = "epoch,lr,train_loss,train_macro_dice,val_loss,val_micro_dice"
    points, _ = read(f"{header}\n0,1e-04,nan,0.1,inf,-inf\n")
    assert {name: str(value) for name, _, value in points} == {
        "train/learning_rate": "0.0001",
        "train/loss": str(math.nan),
        "train/macro_dice": "0.1",
        "val/loss": "inf",
        "val/micro_dice": "-inf",
    }


def test_options_settle_what_the_file_cannot_and_a_bad_file_stores_nothing(
    cli, imported, server, stored
):
    Path("exp").mkdir()
    Path("exp/train.log").write_text("Batch;Wall time;loss\n1;2024-01-01T00:00:00Z;1,234\n")
    arguments = "csv", "exp/train.log", "--step-column=batch"
    assert "--decimal" in cli("import", *arguments, status=1).err
    assert server.api.column("/runs", "id") == []
    [run] = imported(*arguments, "--decimal=comma")
    assert run["name"] == "exp/train"
    assert stored(run, ["steps", "values", "times"]) == {"loss": [(1, 1.234, 1704067200)]}
