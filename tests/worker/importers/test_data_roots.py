"""Imports from a worker's own disk, which never leave its data roots."""

import os

import pytest

from tests.worker.importers.tfrecords import examples
from tests.worker.importers.uploads import inside, pictures, tar_of, zip_of
from towerwatch_worker.child.context import JobError
from towerwatch_worker.importers.data_roots import DataRoots

PETS = pictures("cat", "dog", each=3)


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


@pytest.fixture
def root(tmp_path):
    return write(tmp_path / "data", inside("pets/", PETS))


@pytest.fixture
def outside(tmp_path):
    """Its name starts with the root's, and what it holds would import."""
    return write(tmp_path / "data-private", pictures("emu", "yak") | {"a.zip": zip_of(PETS)})


def test_a_folder_and_an_archive_give_what_their_upload_gives(imported, root, tmp_path):
    junk = pictures("pets/.cache", "pets/__MACOSX/cat") | {"pets/cat/Thumbs.db": b"?"}
    write(root, junk | {"pets.tgz": tar_of(PETS, compression="gz")})
    (alias := tmp_path / "alias").symlink_to(root)
    uploaded = imported(zip_of(PETS)).imported
    for path in ("pets", alias / "pets", "./pets.tgz"):
        result = imported(path, roots=[alias])
        assert (result.imported, result.problems) == (uploaded, [])


def test_a_manifest_and_records_can_be_named_themselves(imported, root):
    table = "".join(f"{root}/pets/{name},n{name[0]}\n" for name in PETS).encode()
    shards = {"r/train.record": examples("t", [0, 1] * 2), "r/val.record": examples("v", [0, 1])}
    write(root, {"pets/a.csv": table, "pets/b.csv": table.replace(b",n", b",m")} | shards)
    assert imported("pets/b.csv", roots=[root]).facts.classes == ["mc", "md"]
    assert imported("r", roots=[root]).facts.splits == {"train": 4, "validation": 2}
    assert imported("r/train.record", roots=[root]).facts.splits == {"train": 2, "validation": 2}
    with pytest.raises(JobError, match="options contradict"):
        imported("pets/b.csv", roots=[root], layout="folders")


def test_a_path_that_leads_outside_is_refused_whether_it_exists_or_not(imported, root, outside):
    (root / "door").symlink_to(outside)
    (root / "a.zip").symlink_to(outside / "a.zip")
    for path in (outside, f"../{outside.name}", "door", "door/a.zip", "door/nothing", "a.zip"):
        with pytest.raises(JobError, match="leads outside the data roots"):
            imported(path, roots=[root])


def test_links_are_followed_only_within_the_roots(imported, root, outside):
    write(root, pictures("more/owl"))
    links = {
        "owl": "../more/owl",
        "emu": outside / "emu",
        "cat/out.png": f"../../../{outside.name}/yak/0.png",
        "cat/loop.png": "loop.png",
        "cat/past_a_loop.png": f"loop.png/../../../../{outside.name}/yak/0.png",
        "cat/through.png": "loop.png/../../emu/0.png",
        "cat/gone.png": "nothing",
    }
    for name, target in (links | {"dog/up": root}).items():
        (root / "pets" / name).symlink_to(target)
    os.mkfifo(root / "pets/dog/pipe.png")

    result = imported("pets", roots=[root])
    assert set(result.rows) == {*PETS, "owl/0.png", "owl/1.png"}
    refused = {(name, "inaccessible") for name in [*links, "dog/pipe.png"] if name != "owl"}
    assert result.listed == refused | {("dog/up", "broken_link")}
    assert "emu" in imported("pets", roots=[root, outside]).facts.classes


def test_a_manifest_s_rows_cannot_reach_outside(imported, root, outside):
    rows = [*(f"{name},{name[0]}" for name in PETS), f"{outside}/emu/0.png,e"]
    rows.append(f"../../{outside.name}/emu/1.png,e")
    write(root, {"pets/a.csv": "\n".join(rows).encode()})
    result = imported("pets/a.csv", roots=[root])
    assert result.facts.classes == ["c", "d"]
    assert result.listed == {("a.csv, row 7", "missing_file"), ("a.csv, row 8", "missing_file")}


def test_a_link_that_appears_after_the_check_is_not_followed(root, outside):
    roots = DataRoots([root])
    checked = roots.resolve(root / "pets/cat/0.png")
    (root / "pets/cat").rename(root / "pets/moved")
    (root / "pets/cat").symlink_to(outside / "emu")
    with pytest.raises(OSError, match="cat"):
        roots.open_file(checked)


def test_a_path_must_mean_one_thing(imported, root, tmp_path):
    other = write(tmp_path / "other", inside("pets/", PETS))
    with pytest.raises(JobError, match="several data roots"):
        imported("pets", roots=[root, other])
    with pytest.raises(JobError, match=f"can see no pest in its data roots .{root}"):
        imported("pest", roots=[root])
