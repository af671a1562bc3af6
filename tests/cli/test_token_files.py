"""The file by which a server lets in the workers beside it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from towerwatch.connection import TowerwatchError
from towerwatch_cli.token_files import read_or_make_token, read_token


def test_servers_that_start_at_once_agree_on_one_private_token(tmp_path):
    file = tmp_path / "token"
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(read_or_make_token, [file] * 8)) == {read_token(file)}
    assert list(tmp_path.iterdir()) == [file]
    assert file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("content", [b"", b"changeme\n", b"tw_1234", b"\xff\xfe"])
def test_a_file_without_a_real_token_is_refused_and_left_alone(tmp_path, content):
    (tmp_path / "token").write_bytes(content)
    with pytest.raises(TowerwatchError, match="must hold one token"):
        read_or_make_token(tmp_path / "token")
    assert (tmp_path / "token").read_bytes() == content


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(TowerwatchError, match=r"Cannot write a token to .*nowhere/token: No such"):
        read_or_make_token(tmp_path / "nowhere/token")
