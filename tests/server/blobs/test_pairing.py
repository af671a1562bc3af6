"""A server starts only on its database's own store, wherever that has been moved."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from towerwatch_server.backend import open_backend, open_database_alone
from towerwatch_server.blobs.folder import FolderStore
from towerwatch_server.errors import StartupError
from towerwatch_server.settings import ServerSettings


def start(settings):
    with open_backend(settings):
        pass


def refusal(settings):
    with pytest.raises(StartupError) as refused:
        start(settings)
    return str(refused.value)


def in_folder(settings, folder):
    return replace(settings, blobs=folder.as_uri())


def test_a_forgotten_or_wrong_store_is_refused_and_the_right_one_named(tmp_path):
    plain, other = ServerSettings(tmp_path / "home"), ServerSettings(tmp_path / "other")
    start(right := in_folder(plain, tmp_path / "files"))
    start(other)
    assert f"last in {tmp_path}/files, and {plain.home}/blobs has no store.json" in refusal(plain)
    assert "holds another database's" in refusal(in_folder(plain, other.home / "blobs"))
    assert "Give the --database or --home" in refusal(replace(right, home=tmp_path / "new"))
    start(right)
    start(other)
    (other.home / "blobs/store.json").write_text("{")
    assert "store.json in" in refusal(other)


def test_a_home_and_its_files_move_and_the_copy_left_behind_is_refused(tmp_path):
    start(ServerSettings(tmp_path / "old"))
    start(plain := ServerSettings((tmp_path / "old").rename(tmp_path / "home")))
    shutil.copytree(plain.home / "blobs", tmp_path / "files")
    start(in_folder(plain, tmp_path / "files"))
    assert "a copy from before they were moved" in refusal(plain)
    shutil.copytree(tmp_path / "files", plain.home / "blobs", dirs_exist_ok=True)
    start(plain)


def test_a_start_that_dies_after_labelling_the_store_can_be_repeated(tmp_path, monkeypatch):
    write = FolderStore.write_label

    def write_and_die(*arguments):
        write(*arguments)
        raise KeyboardInterrupt

    for name in ("first", "moved"):
        with monkeypatch.context() as patch:
            patch.setattr(FolderStore, "write_label", write_and_die)
            with pytest.raises(KeyboardInterrupt):
                start(ServerSettings(tmp_path / name))
        start(ServerSettings(tmp_path / name))
        (tmp_path / name).rename(tmp_path / "moved")


def test_making_the_first_token_does_not_choose_the_store(tmp_path):
    with open_database_alone(plain := ServerSettings(tmp_path / "home")):
        pass
    start(in_folder(plain, tmp_path / "files"))
    assert not (plain.home / "blobs").exists()


@pytest.mark.heavy
def test_servers_that_start_at_once_share_a_bucket_but_not_each_its_own_folder(
    tmp_path, postgres, bucket
):
    def failures(**shared):
        pair = [ServerSettings(tmp_path / name, **shared) for name in ("one", "two")]
        with ThreadPoolExecutor(2) as pool:
            starts = [pool.submit(start, settings) for settings in pair]
        return [str(one.exception()) for one in starts if one.exception()]

    assert failures(database=postgres.create_database(), **bucket.settings) == []
    (refused,) = failures(database=postgres.create_database())
    assert "which all its servers must share" in refused
