"""The doctor on real wheels, put together in each of the ways that fail without a word."""

import json
import os
import sys

import pytest

from spack_jax import ROOT
from spack_repo.jax_rocm.doctor import probe
from support import environment, install_wheels, layouts, real, run, spack_jax

#: The release of most tests here, and one that has wheels for ROCm 10.
JAX, FOR_ROCM_10 = "0.10.2", "0.12.0"


@pytest.fixture(scope="module")
def rocms(folder):
    """The wheels for ROCm 7 load on either."""
    wanted = real.releases(JAX, "7.2.0")
    real.mock(folder / "7", "7.2.0", wanted)
    real.mock(folder / "10", "10.1.0", wanted + real.releases(FOR_ROCM_10, "10.1.0"))
    return {7: folder / "7", 10: folder / "10"}


def with_path(folders, **variables):
    venv = real.numpy_venv()
    path = f"{venv}/bin:{os.environ['PATH']}"
    return environment(PATH=path, PYTHONPATH=":".join(map(str, folders)), **variables)


def pips(jax=JAX, gpu=("rocm7_plugin", "rocm7_pjrt"), version=JAX, rocm=None, **variables):
    folders = real.without_gpu(jax)
    folders += [real.unpacked(f"jax_{name}", version) for name in gpu]
    return with_path(folders, **variables, **({"LD_LIBRARY_PATH": rocm / "lib"} if rocm else {}))


def by_status(findings):
    assert all(finding["cure"] for finding in findings if finding["status"] == "failed")
    statuses = ("passed", "warning", "failed", "skipped")
    return {s: {f["check"]: f["message"] for f in findings if f["status"] == s} for s in statuses}


def doctor(env, *options, ok=False):
    report = json.loads(spack_jax("doctor", "--json", *options, ok=ok, env=env).stdout)
    assert report["ok"] == ok
    return by_status(report["findings"])


def test_a_good_install_passes_and_skips_the_gpu(folder, rocms):
    wheels = real.wheelhouse(folder / "wheels", real.releases(JAX, "7.2.0")[2:])
    install_wheels(wheels, "--prefix", folder / "ours", "--rocm", rocms[7])
    env = with_path([real.site_of(folder / "ours"), *real.without_gpu(JAX)])
    found = doctor(env, ok=True)
    assert list(found["passed"]) == ["versions", "libraries", "rocm", "variables", "kernels"]
    assert f"from {rocms[7]}/lib" in found["passed"]["libraries"]
    assert list(found["skipped"]) == ["gpu"]


@pytest.mark.slow
def test_pips_install_in_four_folders_passes(rocms):
    assert "kernels" in doctor(pips(rocm=rocms[7]), ok=True)["passed"]


@pytest.mark.skipif(os.path.exists("/opt/rocm"), reason="pip's wheels would find that ROCm")
@pytest.mark.parametrize("variables", [{}, {"JAX_PLATFORMS": "rocm"}])
def test_no_rocm_libraries(variables):
    env = pips(**variables)
    run("python", "-c", "import jax", env=env)  # which proves nothing
    assert "(Spack package " in doctor(env)["failed"]["libraries"]


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"gpu": ["rocm7_plugin"]}, "has no jax_rocm7_pjrt, so JAX runs on the CPU"),
        ({"gpu": ["rocm7_pjrt"]}, "has no jax_rocm7_plugin, so JAX has no solver kernels"),
        ({"version": "0.11.2"}, "0.11.2 does not go with jaxlib 0.10.2"),
        ({"jax": "0.11.2"}, "0.10.2 does not go with jaxlib 0.11.2"),
        ({"jax": "0.12.0", "version": "0.11.2"}, "0.11.2 does not go with jaxlib 0.12.0"),
        (
            {
                "jax": "0.11.2",
                "version": "0.11.2",
                "gpu": ["rocm7_plugin", "rocm7_pjrt", "rocm10_plugin", "rocm10_pjrt"],
            },
            "two ROCm plugins at once",
        ),
    ],
)
@pytest.mark.slow
def test_wheels_that_do_not_belong_together(rocms, options, cause):
    assert cause in doctor(pips(rocm=rocms[7], **options))["failed"]["versions"]


@pytest.mark.slow
def test_a_jaxlib_that_never_looks_for_rocm10(rocms):
    failed = doctor(pips(JAX, ["rocm10_plugin", "rocm10_pjrt"], FOR_ROCM_10, rocms[10]))["failed"]
    assert "no GPU kernels for gpu_solver" in failed["kernels"]


def test_a_plugin_of_another_major(rocms):
    assert (
        "is for ROCm 7, but this is ROCm 10.1.0" in doctor(pips(rocm=rocms[10]))["failed"]["rocm"]
    )


def test_a_python_with_no_jax():
    env = environment(PATH=os.path.dirname(sys.executable))
    assert "no jax and no jaxlib" in doctor(env)["failed"]["versions"]


def called(env, expression):
    code = (
        "import json, pathlib; from spack_repo.jax_rocm.doctor import checks\n"
        f"print(json.dumps(list(map(vars, {expression}))))"
    )
    return by_status(json.loads(run("python", "-c", code, env=env, cwd=ROOT).stdout))


@pytest.mark.parametrize(
    "number, gpu, verdict", [(90010, "gfx90a", "passed"), (120500, "gfx1250", "failed")]
)
def test_with_a_gpu_in_the_drivers_files_the_cpu_is_a_failure(
    tmp_path, rocms, number, gpu, verdict
):
    node = "sys/class/kfd/kfd/topology/nodes/{}/properties"
    layouts.write(
        tmp_path,
        {node.format(i): f"a 1\ngfx_target_version {n}\n" for i, n in enumerate((0, number))},
    )
    found = called(
        pips(rocm=rocms[7], JAX_PLATFORMS="cpu"),
        f"checks.run(False, root=pathlib.Path({str(tmp_path)!r}))",
    )
    assert gpu in found[verdict]["targets"]
    assert "dev/kfd does not exist" in found["failed"]["access"]
    assert found["failed"]["device"].startswith("JAX fell back to cpu\n")
    assert "No AMD GPUs were found" in found["failed"]["device"]
    assert "JAX_PLATFORMS=cpu" in found["warning"]["variables"]


def test_the_computations_on_two_cpu_devices():
    env = pips(gpu=[], XLA_FLAGS="--xla_force_host_platform_device_count=2")
    passed = called(env, "checks.supervisor.compute('cpu', '', 'none', 600)")["passed"]
    assert list(passed) == ["device", *probe.COMPUTATIONS]
