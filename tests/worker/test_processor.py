"""Telling whether oneDNN will use AVX-512."""

import pytest

from towerwatch_worker import processor

SKYLAKE = "avx2 avx512f avx512dq avx512cd avx512bw avx512vl"


@pytest.mark.parametrize(
    ("flags", "cap", "model"),
    [
        (SKYLAKE, "", "EPYC, AVX-512"),
        (SKYLAKE, "AVX512_CORE", "EPYC, AVX-512"),
        (SKYLAKE, "avx2", "EPYC"),
        ("avx2 avx512f avx512cd", "", "EPYC"),
    ],
)
def test_the_name_says_so(monkeypatch, tmp_path, flags, cap, model):
    (tmp_path / "cpuinfo").write_text(f"model\t: 17\nmodel name\t: EPYC\nflags\t\t: {flags}\n")
    monkeypatch.setattr(processor, "_CPUINFO", tmp_path / "cpuinfo")
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", cap)
    assert processor.cpu_model() == model
