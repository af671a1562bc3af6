"""What is wrong with `--blobs` or its variables is said at the start, and no key is shown."""

import socket
import traceback
from dataclasses import replace

import pytest

from tests.support.s3 import KEY_ID, SECRET
from towerwatch_server.backend import open_backend, open_store
from towerwatch_server.blobs import s3
from towerwatch_server.blobs.places import Bucket, access_from, place_of
from towerwatch_server.errors import StartupError
from towerwatch_server.settings import ServerSettings
from towerwatch_worker.child.launch import child_environment


def settings_from(home, environment):
    return ServerSettings(home, blobs=environment["TOWERWATCH_BLOBS"], s3=access_from(environment))


def refusal(home, environment):
    with pytest.raises(StartupError) as refused, open_backend(settings_from(home, environment)):
        pass
    told = "".join(traceback.format_exception(refused.value))
    assert KEY_ID not in told
    assert SECRET not in told
    assert "\n" not in str(refused.value)
    return str(refused.value)


def test_a_url_names_a_bucket_or_a_folder(tmp_path):
    assert place_of("s3://ml") == place_of("s3://ml/") == Bucket("ml", "")
    assert place_of("s3://ml.x/a/.b/") == Bucket("ml.x", "a/.b")
    assert place_of((tmp_path / "a b").as_uri()) == tmp_path / "a b"


@pytest.mark.parametrize(
    "url",
    ["/data", "file://data", "gs://a", "s3://", "s3://a//b", "s3://a/../b", f"s3://a:{SECRET}@b"],
)
def test_another_url_is_refused(tmp_path, url):
    assert "--blobs takes s3://bucket" in refusal(tmp_path, {"TOWERWATCH_BLOBS": url})


def test_a_folder_on_a_volume_that_is_not_mounted_is_not_made(tmp_path):
    said = refusal(tmp_path, {"TOWERWATCH_BLOBS": (tmp_path / "volume/files").as_uri()})
    assert said == f"Cannot keep data in {tmp_path}/volume/files: No such file or directory."


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("AWS_ACCESS_KEY_ID", ""),
        ("AWS_SECRET_ACCESS_KEY", " "),
        ("AWS_SECRET_ACCESS_KEY", f"{SECRET}\nmore"),
        ("AWS_ENDPOINT_URL", ""),
        ("AWS_ENDPOINT_URL", "127.0.0.1:9000"),
        ("AWS_ENDPOINT_URL", "http://127.0.0.1:99999"),
        ("AWS_ENDPOINT_URL", f"http://a:{SECRET}@127.0.0.1"),
    ],
)
def test_without_keys_or_an_endpoint_no_client_is_made(tmp_path, monkeypatch, name, value):
    monkeypatch.delattr(s3, "_client")
    environment = {
        "TOWERWATCH_BLOBS": "s3://ml",
        "AWS_ENDPOINT_URL": "http://127.0.0.1:9000",
        "AWS_ACCESS_KEY_ID": KEY_ID,
        "AWS_SECRET_ACCESS_KEY": SECRET,
    }
    assert name in refusal(tmp_path, environment | {name: value})


def test_a_wrong_bucket_endpoint_or_key_is_named(tmp_path, bucket):
    right = bucket.environment
    said = refusal(tmp_path, right | {"TOWERWATCH_BLOBS": "s3://mistyped"})
    assert f"s3://mistyped at {bucket.s3.endpoint}: it answered 404 NoSuchBucket" in said
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        nowhere = {"AWS_ENDPOINT_URL_S3": f"http://127.0.0.1:{deaf.getsockname()[1]}"}
        assert "cannot be reached. Check AWS_ENDPOINT_URL" in refusal(tmp_path, right | nowhere)
    assert "Cannot read AWS_CA_BUNDLE" in refusal(tmp_path, right | {"AWS_CA_BUNDLE": "missing"})
    assert "No certificates" in refusal(tmp_path, right | {"AWS_CA_BUNDLE": __file__})
    with bucket.failing("astray"):
        assert "404. Check that AWS_ENDPOINT_URL is" in refusal(tmp_path, right)
    with bucket.failing("refuse"):
        assert "403 InvalidAccessKeyId. Check AWS_ACCESS_KEY_ID" in refusal(tmp_path, right)
    assert not (tmp_path / "towerwatch.db").exists()
    with open_backend(settings_from(tmp_path, right)), bucket.failing("frozen"):
        assert "may list, read, write and delete" in refusal(tmp_path, right)


def test_the_client_turns_to_no_other_address_that_the_environment_offers(
    tmp_path, bucket, monkeypatch
):
    decoy = bucket.s3.create_bucket()
    for name in (
        "AWS_METADATA_ENDPOINT",
        "AWS_CONTAINER_CREDENTIALS_FULL_URI",
        "AWS_ENDPOINT_URL_S3",
        "AWS_ENDPOINT",
    ):
        monkeypatch.setenv(name, f"{bucket.s3.endpoint}/{decoy.name}")
    decoy.requests()
    open_store(settings := ServerSettings(tmp_path, **bucket.settings)).write_label(b"here")
    with bucket.failing("refuse"), pytest.raises(StartupError):
        open_store(settings)
    assert (decoy.requests(), bucket.files()) == ([], {"store.json": b"here"})


def test_keys_are_in_no_repr_and_no_jobs_environment(tmp_path, bucket, monkeypatch):
    environment = bucket.environment | {"AWS_SESSION_TOKEN": "a-session"}
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    settings = settings_from(tmp_path, environment)
    assert settings.s3 == replace(bucket.settings["s3"], session_token="a-session")
    with open_backend(settings) as backend:
        shown = f"{backend!r} {vars(backend.store)} {child_environment([])}"
    assert [key for key in (KEY_ID, SECRET, "a-session") if key in shown] == []
