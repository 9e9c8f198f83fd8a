"""What loads and then fails in a job: ROCm's kernels and bitcode, mixtures, known faults."""

import json
import os
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from support import SCRIPTS, environment, layouts, mock_rocm, nodes, real, run, tiny
from support.in_process import install_wheels, spack_jax, verdicts


@pytest.fixture
def rocm(own_rocm):
    return own_rocm


def install(tmp_path, rocm, version="0.10.2"):
    """Small wheels under the names of a real release. Returns site-packages, and what it said."""
    wheels = tmp_path / "wheels"
    if not wheels.exists():
        tiny.release(wheels, version)
    done = install_wheels(wheels, "--prefix", tmp_path / "p", "--rocm", rocm)
    return real.site_of(tmp_path / "p"), done.stderr


def test_a_name_that_rocm_itself_opens(tmp_path, rocm):
    assert "warning" not in install(tmp_path, rocm)[1]
    with (rocm / "lib/libhiprtc.so.7").open("ab") as library:
        library.write(b"\0libamdhip64.so\0")
    site, said = install(tmp_path, rocm)
    fault = "libhiprtc.so.7 opens libamdhip64.so by that very name"
    assert fault in said
    assert fault in nodes.doctor(site)["failed opened"]
    assert "libamdhip64.so is opened" in verdicts(rocm)["0.10.2"]["warnings"][0]
    (rocm / "lib/libamdhip64.so").symlink_to("libamdhip64.so.7")
    assert "failed opened" not in nodes.doctor(site)
    assert "warnings" not in verdicts(rocm)["0.10.2"]


def test_a_name_that_xla_opens(tmp_path, rocm):
    (rocm / "lib/librocrand.so.1").rename(rocm / "lib/librocrand.so.2")
    site, said = install(tmp_path, rocm, "0.7.1")
    assert "opens librocrand.so.1" in said
    assert "opens librocrand.so.1" in nodes.doctor(site)["failed opened"]
    assert "librocrand.so.1" in verdicts(rocm)["0.7.1"]["warnings"][0]


def test_an_opened_library_that_the_plugin_has_loaded_by_then(tmp_path, rocm):
    """Debian's hipSPARSE, away from /usr, finds rocSPARSE only through the plugin's RPATH."""
    (rocm / "lib/libhipsparse.so.4").write_bytes(tiny.library(("librocsparse.so.1",), rpath=""))
    assert "hipsparse" not in install(tmp_path, rocm, "0.7.1")[1]


def test_the_doctor_holds_rocms_kernels_to_the_nodes_gpu(tmp_path, rocm):
    layouts.write(rocm, {"lib/hipblaslt/library/TensileLibrary_lazy_gfx90a.dat": ""})
    site, _ = install(tmp_path, rocm)
    assert "no kernels for gfx942" in nodes.doctor(site, node="mi300")["failed targets"]
    assert "passed targets" in nodes.doctor(site, node="amd")


def test_bitcode_that_is_missing(tmp_path, rocm):
    (rocm / "amdgcn/bitcode/ocml.bc").unlink()
    found = verdicts(rocm)
    assert "device bitcode" in found["0.7.1"]["reason"]
    assert found["0.10.2"]["fits"]
    site, _ = install(tmp_path, rocm, "0.7.1")
    assert "device bitcode" in nodes.doctor(site, ROCM_PATH=rocm)["failed variables"]


def test_a_python_that_finds_libffi_through_the_loaders_path(tmp_path, rocm7):
    import _ctypes

    module = Path(getattr(_ctypes, "__file__", "") or pytest.skip("ctypes is built in"))
    linked = [line.split() for line in run("ldd", module).stdout.splitlines() if "libffi" in line]
    soname, _, libffi, _ = linked[0] if linked else pytest.skip("libffi is built in")

    # This Python again, whose ctypes wants a libffi that only the module's folder has.
    stdlib, top = Path(sysconfig.get_path("stdlib")), tmp_path / "python"
    ignored = shutil.ignore_patterns("site-packages", "test", "__pycache__")
    copy = top / "lib" / stdlib.name
    shutil.copytree(stdlib, copy, ignore=ignored, copy_function=os.symlink)
    (top / "bin").mkdir()
    python = shutil.copy(Path(sys.executable).resolve(), top / "bin/python")
    patched = copy / "lib-dynload" / module.name
    patched.unlink()
    patchelf = Path(sys.executable).with_name("patchelf")
    run(patchelf, "--replace-needed", soname, "libffi.so.99", "--output", patched, module)
    layouts.write(tmp_path, {"libffi/libffi.so.99": Path(libffi).read_bytes()})

    env = environment(
        LD_LIBRARY_PATH=f"{tmp_path}/libffi:{sys.base_prefix}/lib",
        PYTHONPATH=sysconfig.get_path("purelib"),
        PATH=f"{patchelf.parent}:{os.environ['PATH']}",
    )
    assert run(python, "-c", "import ctypes", ok=None).returncode
    arguments = [tiny.release(tmp_path / "wheels", "0.10.2"), "--prefix", tmp_path / "p"]
    done = run(python, SCRIPTS / "install_wheels.py", *arguments, "--rocm", rocm7, env=env)
    assert "installed jax_rocm7_pjrt 0.10.2, and its libraries load" in done.stdout


def test_a_library_that_is_loaded_before_jax(tmp_path, rocm7):
    """As where NumPy brings the system's libstdc++, and the plugin needs a newer one."""
    for name, symbols in (("old", []), ("new", [("modern", "")])):
        mock_rocm.compile_stub(tmp_path / name / "libruntime.so.6", symbols, [])
    loading = f"import ctypes; ctypes.CDLL({str(tmp_path / 'old/libruntime.so.6')!r})"
    layouts.write(tmp_path, {"site/numpy.py": loading})
    wheels = tiny.release(tmp_path / "wheels", "0.10.2")
    tiny.wheel(wheels, "jax", "0.10.2", contents={"jax/__init__.py": "import numpy"})
    tiny.plugin(wheels, "0.10.2", needs=(*tiny.HIP, "libruntime.so.6"), calls=("modern",))
    options = ["--prefix", tmp_path / "p", "--rocm", rocm7, "--library-path", tmp_path / "new"]
    done = install_wheels(wheels, *options, env=environment(PYTHONPATH=tmp_path / "site"))
    assert "loads alone, but not after NumPy" in done.stderr
    failure = nodes.doctor(real.site_of(tmp_path / "p"), tmp_path / "site")["failed libraries"]
    assert "undefined symbol: modern" in failure
    assert "is loaded first" in failure


def test_opt_rocm_as_a_folder_of_links(tmp_path):
    top = tmp_path / "opt/rocm"
    for name, version in (("core-7.14", "7.14.0"), ("core-10.0", "10.0.0")):
        mock_rocm.build(top / name, version)
    (tmp_path / "alternatives").mkdir()
    for name in ("lib", "include", "llvm"):
        (tmp_path / "alternatives" / name).symlink_to(top / "core-7.14" / name)
        (top / name).symlink_to(tmp_path / "alternatives" / name)
    site, _ = install(tmp_path, top)
    (receipt,) = site.glob("*pjrt*/spack-jax.json")
    assert json.loads(receipt.read_text())["rpath"] == [f"{top}/core-7.14/lib"]
    listed = spack_jax("externals", top).stdout
    assert "hip@7.14.0" in listed
    assert "hip@10.0.0" in listed


def test_an_older_rocm_mounted_over_the_bound_one(tmp_path, rocm):
    site, _ = install(tmp_path, rocm)
    layouts.write(rocm, {".info/version": "7.2.4"})
    assert "ROCm 7.2.4" in nodes.doctor(site)["passed rocm"]
    layouts.write(rocm, {".info/version": "7.1.0"})
    failure = nodes.doctor(site)["failed rocm"]
    assert f"bound to ROCm 7.2.0 at {rocm}, which has become ROCm 7.1.0" in failure
    assert "jax_rocm7_pjrt 0.10.2 was built on ROCm 7.2" in failure


def test_the_bound_rocm_gone_and_another_on_the_loaders_path(tmp_path, rocm, rocm7):
    site, _ = install(tmp_path, rocm)
    shutil.rmtree(rocm)
    failure = nodes.doctor(site, LD_LIBRARY_PATH=rocm7 / "lib")["failed rocm"]
    assert f"{rocm} is gone" in failure
    assert f"takes HIP from ROCm 7.2.0 at {rocm7}" in failure


def test_a_wheel_of_another_release_than_the_prefixs(tmp_path, rocm7):
    site, _ = install(tmp_path, rocm7, "0.10.1")
    wheels = tiny.release(tmp_path / "newer", "0.10.2")
    newer = [wheels, "--prefix", tmp_path / "p", "--rocm", rocm7]
    for kinds in ("jaxlib", "jax,jaxlib", "plugin", "pjrt", "jax"):
        message = install_wheels(*newer, "--only", kinds, ok=False).stderr
        assert "does not go with" in message
        assert "the installed" in message
        assert not list(site.glob("*0.10.2*"))
    install_wheels(*newer)
    assert not list(site.glob("*0.10.1*"))


def test_a_library_that_needs_another_jax_than_the_prefixs(tmp_path, rocm7):
    install(tmp_path, rocm7)
    tiny.wheel(tmp_path / "more", "flax", "1.0", headers=["Requires-Dist: jax>=0.11"])
    done = install_wheels(
        tmp_path / "more", "--prefix", tmp_path / "p", "--with", "flax", ok=False
    )
    assert "flax 1.0 needs jax>=0.11, not the installed jax 0.10.2" in done.stderr


def test_a_plugin_and_a_pjrt_of_different_builds(tmp_path, rocm7):
    tiny.plugin(tmp_path, "0.9.1+rocm7.13.0", pjrt="0.9.1")
    tiny.pjrt(tmp_path, "0.9.1+rocm7.2.0")
    arguments = [tmp_path, "--prefix", tmp_path / "p", "--rocm", rocm7, "--dry-run"]
    message = install_wheels(*arguments, ok=False).stderr
    assert "0.9.1+rocm7.13.0 and jax_rocm7_pjrt 0.9.1+rocm7.2.0" in message
    fitting = tiny.pjrt(tmp_path, "0.9.1+rocm7.13.0")
    assert str(fitting) in install_wheels(*arguments).stdout


def test_cudas_wheels_beside_a_broken_rocm(tmp_path, rocm):
    site, _ = install(tmp_path, rocm)
    for make in (tiny.plugin, tiny.pjrt):
        shutil.unpack_archive(make(tmp_path / "cuda", "0.10.2", "cuda12", needs=()), site, "zip")
    tiny.add_kernel_modules(site)
    assert nodes.doctor(site)["status"] == 0
    layouts.write(rocm, {".info/version": "10.0.0"})
    found = nodes.doctor(site)
    assert found["status"] == 1
    assert "ROCm 10.0.0" in found["failed rocm"]


def test_the_doctors_options_and_its_lines_for_people(tmp_path, rocm7, rocm10):
    site, _ = install(tmp_path, rocm7)
    tiny.add_kernel_modules(site)
    assert "shows no GPU" in nodes.doctor(site, options=["--require-gpu"])["failed gpu"]
    path = f"{os.path.dirname(sys.executable)}:/usr/bin:/bin"
    env = environment(PATH=path, PYTHONPATH=site, ROCM_PATH=rocm10, **nodes.variables("login"))
    said = spack_jax("doctor", env=env).stdout
    assert "warning  variables    ROCM_PATH points at ROCm 10.0.0" in said


def test_wsl_is_no_machine_without_a_gpu(tmp_path, rocm7):
    found = nodes.doctor(install(tmp_path, rocm7)[0], node="wsl")
    assert "WSL" in found["passed access"]
    assert "skipped gpu" not in found


def test_a_jaxlib_with_rocm_built_in(tmp_path):
    solver = {"jaxlib/rocm/_solver.so": tiny.library(("libamdhip64.so.6",), rpath="")}
    for wheel in (
        tiny.jax(tmp_path, "0.4.30"),
        tiny.jaxlib(tmp_path, "0.4.30+rocm611", extra=solver),
    ):
        shutil.unpack_archive(wheel, tmp_path / "site", "zip")
    found = nodes.doctor(tmp_path / "site")
    assert "libamdhip64.so.6 (Spack package hip)" in found["failed libraries"]
    assert "no GPU plugin" not in found["skipped gpu"]


def test_the_doctor_in_a_job_whose_gpu_is_not_there(tmp_path, rocm7):
    found = nodes.doctor(install(tmp_path, rocm7)[0], SLURM_JOB_GPUS=0)
    assert "Slurm gave this job a GPU" in found["failed gpu"]


@pytest.mark.parametrize(
    "version, rocm_version, source, cure",
    [
        ("0.9.1", "7.13.0", "7.13.0-preview", {"XLA_FLAGS": "--xla_gpu_enable_command_buffer="}),
        ("0.10.2", "7.12.0", "7.12.0-preview", {"AMD_COMGR_NAMESPACE": "1"}),
        ("0.8.2", "7.2.0", "ROCm/jax/issues/800", {"AMD_COMGR_NAMESPACE": "1"}),
    ],
)
def test_the_doctor_lists_what_the_guard_sets_and_warns_without_one(
    tmp_path, rocm, version, rocm_version, source, cure
):
    layouts.write(rocm, {".info/version": rocm_version})
    tiny.release(tmp_path / "wheels", version, "rocm7")
    site, _ = install(tmp_path, rocm)
    ((name, value),) = cure.items()
    assert f"the guard sets {name}={value}: " in nodes.doctor(site)["passed settings"]
    assert "passed settings" not in nodes.doctor(site, **cure)
    for record in site.glob("*/RECORD"):
        record.write_text(record.read_text().replace("guard_of_", "__pycache__/.pyc,"))
    assert source in nodes.doctor(site)["warning known fault"]
    assert "warning known fault" not in nodes.doctor(site, **cure)
