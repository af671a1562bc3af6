"""`init.file`: `submit` uploads weights from this machine."""

import hashlib
import io
import tarfile

import pytest

pytestmark = pytest.mark.heavy

INDEX = b"\x00\x00\x06\x08\x01 and the rest of a table"


@pytest.fixture
def uploads(monkeypatch):
    """The name and the bytes of each upload, noted on their way to the server."""
    from towerwatch.api import Api

    sent, upload = [], Api.upload

    def noting(api, filename, content, size):
        sent.append((filename, b"".join(content)))
        return upload(api, filename, [sent[-1][1]], size)

    monkeypatch.setattr(Api, "upload", noting)
    return sent


def test_a_file_becomes_the_job_s_weights(submit, worker, tmp_path):
    (tmp_path / "net.h5").write_bytes(content := b"\x89HDF\r\n\x1a\n and so on")
    submit("--set=init.file=net.h5", "--set=init.ignore_missing=true")
    job = worker.claim().job
    assert (job.init.origin, job.spec.init.ignore_missing) == ("net.h5", True)
    assert job.init.file.sha256 == hashlib.sha256(content).hexdigest()


@pytest.mark.parametrize(("path", "step"), [("run", 20), ("run/model.ckpt-3", 3)])
def test_only_the_chosen_checkpoint_of_a_folder_is_sent(submit, uploads, tmp_path, path, step):
    (tmp_path / "run").mkdir()
    for prefix in ("model.ckpt-3", "model.ckpt-20"):
        for part in ("index", "meta", "data-00000-of-00001"):
            (tmp_path / "run" / f"{prefix}.{part}").write_bytes(INDEX if part == "index" else b"x")
    submit(f"--set=init.file={path}")
    ((name, content),) = uploads
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        parts = [member.removeprefix(f"model.ckpt-{step}.") for member in archive.getnames()]
    assert (name, parts) == (f"model.ckpt-{step}.tar", ["index", "data-00000-of-00001"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("init.file=net.pth", "net.pth: This is a pickle"),
        ("init.file=absent", "absent: No such file"),
        ("init.hub=timm/resnet18.a1_in1k", "`init.file` or `init.hub`, not both"),
        ("epocs=3", "epochs"),
    ],
)
def test_a_mistake_is_found_before_the_upload(cli, worker, uploads, tmp_path, change, message):
    (tmp_path / "net.h5").write_bytes(b"\x89HDF\r\n\x1a\n")
    (tmp_path / "net.pth").write_bytes(b"\x80\x02}.")
    flags = ["--set=dataset=shapes", "--set=init.file=net.h5", f"--set={change}"]
    assert message in cli("submit", *flags, status=1).err
    assert uploads == []
