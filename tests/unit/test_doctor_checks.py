import os
from pathlib import Path

import pytest

from spack_repo.jax_rocm.common.installed import Distribution
from spack_repo.jax_rocm.doctor import binding
from spack_repo.jax_rocm.guard import hardware
from spack_repo.jax_rocm.toolkit.discovery import open_toolkit
from support import layouts, tiny


def pjrt(version):
    return Distribution("jax_rocm7_pjrt", version, Path("none.dist-info"))


@pytest.fixture
def variables(monkeypatch, rocm7):
    def check(version, **values):
        monkeypatch.setattr(os, "environ", {name: str(value) for name, value in values.items()})
        findings = binding.check_variables(pjrt(version), open_toolkit("rocm", [rocm7]))
        return [(finding.status, finding.message) for finding in findings]

    return check


def test_another_rocms_linker_fails_only_a_release_that_runs_it(variables, rocm7, rocm10):
    assert [status for status, _ in variables("0.7.1", ROCM_PATH=rocm7)] == ["passed"]
    for version, status in (("0.7.1", "failed"), ("0.10.2", "warning")):
        ((found, message),) = variables(version, LLVM_PATH=rocm10 / "llvm")
        assert found == status
        assert message.startswith("LLVM_PATH points at ROCm 10.0.0")


def test_another_patch_release_is_another_rocm(variables, tmp_path):
    layouts.write(tmp_path, {".info/version": "7.2.4"})
    ((status, message),) = variables("0.10.2", ROCM_PATH=tmp_path)
    assert status == "warning"
    assert "points at ROCm 7.2.4" in message


def test_a_missing_linker(variables, tmp_path):
    ((status, message),) = variables("0.7.1", ROCM_PATH=tmp_path)
    assert status == "failed"
    assert "runs ld.lld" in message


def test_libraries_from_two_rocms(tmp_path, rocm7, rocm10):
    layouts.write(
        tmp_path,
        {f"{r.name}.so": tiny.library(tiny.HIP, rpath=f"{r}/lib") for r in (rocm7, rocm10)},
    )
    record = "".join(f"{path.name},,\n" for path in tmp_path.iterdir())
    layouts.write(tmp_path, {"pjrt.dist-info/RECORD": record})
    wheels = [Distribution("jax_rocm7_pjrt", "0.10.2", tmp_path / "pjrt.dist-info")]
    (finding,), _ = binding.judge_loads(wheels, binding.load_libraries(wheels))
    assert finding.status == "failed"
    assert str(rocm7) in finding.message
    assert str(rocm10) in finding.message


def test_access_to_the_driver(tmp_path, monkeypatch):
    layouts.write(tmp_path, {"dev/kfd": ""})
    assert hardware.kfd_fault(tmp_path) is None
    monkeypatch.setattr(os, "access", lambda *arguments: False)  # root may open any file
    assert "render" in hardware.kfd_fault(tmp_path)[1]
