"""How the doctor reports a computation that fails, crashes or hangs. The probe is a stand-in."""

import json

import pytest

from spack_repo.jax_rocm.doctor import probe, supervisor

#: Passes each check that it is given, but for those whose misdeed is in $MISDEEDS.
PROBE = """
import json, os, sys, time
misdeeds = json.loads(os.environ["MISDEEDS"])
def fail(message):
    print(json.dumps([name, "failed", message]), flush=True)
    sys.exit()
for name in ["device", *sys.argv[3:]]:
    exec(misdeeds.get(name, ""))
    print(json.dumps([name, "passed", "fine"]), flush=True)
"""


@pytest.fixture
def findings(tmp_path, monkeypatch):
    (tmp_path / "probe.py").write_text(PROBE)
    monkeypatch.setattr(supervisor, "__file__", str(tmp_path / "supervisor.py"))

    def run(misdeeds, timeout=60):
        monkeypatch.setenv("MISDEEDS", json.dumps(misdeeds))
        found = list(supervisor.compute("gpu", "rocm", "the usual cure", timeout))
        assert len({finding.check for finding in found}) == len(found)
        return {finding.check: finding for finding in found}

    return run


def not_passed(findings):
    return {check: each.status for check, each in findings.items() if each.status != "passed"}


def test_a_crash_and_a_failure_hide_no_other_check(findings):
    found = findings(
        {
            "lu": "print('rocsolver: no code object', file=sys.stderr); os.abort()",
            "convolution": "fail('miopenStatusUnknownError')",
            "all-gather": "sys.exit(0)",
        }
    )
    assert list(found) == ["device", *probe.COMPUTATIONS]
    assert not_passed(found) == dict.fromkeys(["lu", "convolution", "all-gather"], "failed")
    assert found["lu"].message == "JAX crashed (Aborted)\nrocsolver: no code object"
    assert found["convolution"].message == "miopenStatusUnknownError"
    assert "MIOpen" in found["convolution"].cure
    assert not found["fft"].cure


def test_a_reason_that_its_library_gave_in_an_earlier_check(findings):
    found = findings(
        {
            "matmul": "print('rocblaslt error: no kernels'); print('something else')",
            "matmul f64": "fail('no configs')",
        }
    )
    assert found["matmul f64"].message == "no configs\nrocblaslt error: no kernels"


def test_a_gpu_that_hangs_twice_is_given_up(findings):
    found = findings(dict.fromkeys(["lu", "convolution"], "time.sleep(600)"), timeout=3)
    assert not_passed(found) == {
        **dict.fromkeys(["lu", "convolution"], "failed"),
        **dict.fromkeys(["two-gpu sum", "all-gather"], "skipped"),
    }
    assert found["lu"].message == "JAX gave no answer in 3 seconds"


def test_with_no_device_nothing_is_computed(findings):
    (finding,) = findings({"device": "raise OSError('hipInit failed')"}).values()
    assert finding.message == "JAX crashed (status 1)\nOSError: hipInit failed"
    assert (finding.check, finding.cure) == ("device", "the usual cure")
