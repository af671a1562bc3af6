"""`towerwatch backup` and `restore` say what they did, and fail in a sentence."""

import pytest


@pytest.mark.heavy
def test_a_backup_is_taken_repeated_and_restored(cli, worker, submit):
    submit()
    worker.claim().start().epoch(0.5)
    cli("token", "create", "ada")
    assert "Backed up to nightly: the database" in cli("backup", "nightly", "--home=server").out
    assert "of which 0 B new" in cli("backup", "nightly", "--home=server").out
    said = cli("restore", "nightly", "--home=new").out
    assert "their last checkpoints: 1." in said
    assert "revoked since: ada." in said
    assert "ada" in cli("token", "list", "--local", "--home=new").out
    assert "overwrites nothing" in cli("restore", "nightly", "--home=new", status=1).err


@pytest.mark.heavy
def test_a_home_is_restored_into_a_bucket_that_the_variables_lead_to(
    cli, worker, bucket, monkeypatch
):
    cli("backup", "nightly", "--home=server")
    for name, value in bucket.environment.items():
        monkeypatch.setenv(name, value)
    with bucket.failing("frozen"):
        assert "403 AccessDenied" in cli("restore", "nightly", "--home=new", status=1).err
    cli("restore", "nightly", "--home=new")
    assert f"and {len(bucket.files()) - 1} files" in cli("backup", "again", "--home=new").out
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert "AWS_SECRET_ACCESS_KEY" in cli("server", "--home=new", "--port=0", status=1).err
