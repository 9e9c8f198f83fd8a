"""JAX computes on a real ROCm, with the results that it has on the CPU."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from support import SCRIPTS, run

ON_ONE_GPU = """elementwise reductions random sort scatter fft lu cholesky qr solve eigh svd
tridiagonal sparse convolution gradient matmul-bf16 matmul-float32 matmul-float64
matmul-complex64"""
EXACT = """int8 uint8 int16 uint16 float16 bfloat16 float8 round-float16 round-float32
round-float64 small-matmul-int8 small-matmul-float16"""

#: As a share of the largest value. bf16 has 8 bits, and float64 must not be done in float32.
TOLERANCES = {"matmul-bf16": 2e-2, "matmul-float64": 1e-12}
USUAL_TOLERANCE = 1e-4
TIMEOUT_SECONDS = 600


class Operations:
    """Keeps operations.py running, and starts it again after an operation has ended it."""

    def __init__(self, install, gpus, log):
        self._command = install.command("python", Path(__file__).with_name("operations.py"))
        self._env, self._log, self._process = install.environment(gpus), log, None

    def compare(self, name):
        if not self._process:
            with self._log.open("w") as log:
                pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
                self._process = subprocess.Popen(self._command, env=self._env, text=True, **pipes)
        print(name, TIMEOUT_SECONDS, file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        if not answer:
            status = self.close()
            said = self._log.read_text(errors="replace")[-4000:]
            pytest.fail(f"{name} ended with status {status}:\n{said}", pytrace=False)
        return json.loads(answer)

    def close(self):
        process, self._process = self._process, None
        if process:
            process.communicate()
            return process.returncode


@pytest.fixture(scope="module")
def operations(request, install, folder):
    running = Operations(install, request.param, folder / f"{request.param}.log")
    yield running
    running.close()


def test_the_first_command_ends_with_a_jit_on_the_gpu(install):
    assert re.search(r"\(arange\(4\.0\)\) = 14\.0 on .*(AMD|Radeon|gfx).*\n$", install.output)


@pytest.mark.parametrize("operations", [1], indirect=True, ids=[pytest.HIDDEN_PARAM])
@pytest.mark.parametrize("name", ON_ONE_GPU.split())
def test_on_one_gpu(operations, name):
    result = operations.compare(name)
    assert result["platforms"] == ["gpu"]
    assert result["error"] < TOLERANCES.get(name, USUAL_TOLERANCE)


@pytest.mark.parametrize("operations", [1], indirect=True, ids=[pytest.HIDDEN_PARAM])
@pytest.mark.parametrize("name", EXACT.split())
def test_to_the_last_bit(operations, name):
    result = operations.compare(name)
    assert result["platforms"] == ["gpu"]
    assert result["error"] == 0


@pytest.mark.parametrize("operations", [2], indirect=True, ids=[pytest.HIDDEN_PARAM])
@pytest.mark.parametrize("name", ["all-reduce", "all-gather"])
def test_on_two_gpus(operations, name):
    result = operations.compare(name)
    assert result["platforms"] == ["gpu", "gpu"]
    assert name in result["program"]
    assert result["error"] < USUAL_TOLERANCE


def doctor(install, gpus, ok=True, **variables):
    """Each check's finding, by its name."""
    command = install.command(SCRIPTS / "spack-jax", "doctor", "--require-gpu", "--json")
    done = run(*command, env=install.environment(gpus, **variables), ok=ok)
    return {finding["check"]: finding for finding in json.loads(done.stdout)["findings"]}


def with_status(findings, status):
    return [check for check, finding in findings.items() if finding["status"] == status]


def test_the_doctor_passes(install):
    assert {"matmul f64", "convolution"} <= set(with_status(doctor(install, 1), "passed"))


def test_the_doctor_runs_kernels_of_each_of_debians_libraries(emulated, install, tmp_path):
    findings = doctor(install, 2, EMULATOR_TARGET="gfx90a", EMULATOR_LOG=tmp_path / "kernels")
    driver = findings.pop("driver")  # the emulator's states no version, as a kernel's own does not
    assert driver["status"] == "skipped"
    assert "no pair on record" in driver["message"]
    assert with_status(findings, "passed") == list(findings)
    kernels = {
        "BLAS in float64": r"Cijk_\w+?_D_?B_",
        "BLAS in complex64": r"Cijk_\w+?_CB_",
        "rocSOLVER": "rocsolver",
        "rocSPARSE": "rocsparse",
        "rocFFT": "fft_rtc",
        "MIOpen": "naive_conv|MIOpen|Im2",
        "RCCL": "[nr]cclDevKernel",
    }
    log = (tmp_path / "kernels").read_text()
    assert [library for library, name in kernels.items() if not re.search(name, log)] == []


def test_the_doctor_names_debians_blas_that_has_no_gfx942_kernels(emulated, install):
    findings = doctor(install, 1, ok=False, EMULATOR_TARGET="gfx942")
    assert with_status(findings, "failed") == ["targets", "matmul f64"]
    assert "hipBLASLt has no kernels for gfx942" in findings["targets"]["message"]
    assert "hipblaslt/library/TensileLibrary_lazy_gfx942.dat" in findings["matmul f64"]["message"]
    assert "hipBLASLt" in findings["matmul f64"]["cure"]
    assert findings["convolution"]["status"] == "passed"
