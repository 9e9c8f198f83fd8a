"""install_wheels.py on tiny wheels: what lands in a prefix, which a failure leaves alone."""

import csv
import hashlib
import json
import resource
import shutil
import signal
import subprocess
import sys
import zipfile

import pytest
from installer.records import RecordEntry

import support
from spack_jax import ROOT
from spack_repo.jax_rocm.common import files
from spack_repo.jax_rocm.install_wheels import archive
from support import SCRIPTS, environment, mock_rocm, real, run, snapshot, tiny
from support.in_process import install_wheels


def search_path(library):
    lines = run("readelf", "-dW", library).stdout.splitlines()
    assert not any("RUNPATH" in line for line in lines)
    (line,) = (line for line in lines if "(RPATH)" in line)
    return line.partition("[")[2].rstrip("]").split(":")


def solver(prefix):
    return real.site_of(prefix) / "jax_rocm7_plugin/_solver.so"


@pytest.fixture
def wheels(tmp_path):
    return tiny.release(tmp_path / "wheels", "0.10.2")


@pytest.fixture(scope="module")
def older(folder, rocm7):
    """A good install of an older release, which no test may change."""
    wheels = tiny.release(folder / "older", "0.10.1")
    install_wheels(wheels, "--prefix", folder / "prefix", "--rocm", rocm7)
    return folder / "prefix"


@pytest.fixture
def refused(older, rocm7):
    """Tries to replace that install, and returns the complaint. `options` are a process's."""

    def attempt(wheelhouse, rocm=rocm7, **options):
        call = support.install_wheels if options else install_wheels
        before = snapshot(older.parent)
        done = call(wheelhouse, "--prefix", older, "--rocm", rocm, ok=False, **options)
        assert snapshot(older.parent) == before
        assert done.stderr.count("error: ") == 1
        return done.stderr

    return attempt


def test_it_binds_compiles_and_records(tmp_path, rocm7):
    wheels = tiny.release(tmp_path / "des roues", "0.10.2")
    rocm, prefix = shutil.copytree(rocm7, tmp_path / "ROCm à moi"), tmp_path / "préfixe un"
    receipts = json.loads(
        install_wheels(wheels, "--prefix", prefix, "--rocm", rocm, "--json").stdout
    )
    site = real.site_of(prefix)
    assert search_path(solver(prefix)) == [f"{rocm}/lib"]
    assert list(site.glob("jax/__pycache__/__init__.*.pyc"))
    for receipt in receipts:
        assert (
            receipt["sha256"]
            == hashlib.sha256((wheels / receipt["file"]).read_bytes()).hexdigest()
        )
        info = site / f"{receipt['name']}-0.10.2.dist-info"
        assert json.loads((info / "spack-jax.json").read_text()) == receipt
        for row in csv.reader((info / "RECORD").read_text().splitlines()):
            with (site / row[0]).open("rb") as stream:
                assert RecordEntry.from_elements(*row).validate_stream(stream), row
    assert receipts[-1]["resolved"] == [f"{rocm}/lib/libamdhip64.so.7"]


def test_the_gpus_of_a_build_are_recorded_however_they_are_typed(tmp_path, rocm7):
    tiny.pjrt(tmp_path, "0.10.2")
    options = ["--rocm", rocm7, "--gpu-targets", "mi250x; GFX942,", "--json"]
    (receipt,) = json.loads(install_wheels(tmp_path, "--prefix", tmp_path / "p", *options).stdout)
    assert receipt["targets"] == ["gfx90a", "gfx942"]


@pytest.mark.parametrize(
    "old", ["", "/opt/rocm/lib", "/build" * 90 + "/lib:/opt/rocm/lib"], ids=len
)
def test_no_old_search_path_is_left(tmp_path, rocm7, old):
    extra = {"jax_rocm7_plugin/_solver.so": tiny.library(tiny.HIP, ("hipInit",), old)}
    tiny.plugin(tmp_path, "0.10.2", extra=extra)
    install_wheels(tmp_path, "--prefix", tmp_path / "p", "--rocm", rocm7, "--only", "plugin")
    assert search_path(solver(tmp_path / "p")) == [f"{rocm7}/lib"]


def test_a_prefix_for_each_component_and_a_library_opened_later(tmp_path, wheels):
    prefixes = mock_rocm.build(tmp_path / "split", "7.2.0", split=True)
    source = (
        '#include <dlfcn.h>\nint opens(void) { return !!dlopen("librocrand.so.1", RTLD_NOW); }'
    )
    run(
        "gcc",
        "-shared",
        "-fPIC",
        "-Wl,--no-as-needed",
        prefixes["rocblas"] / "lib/librocblas.so.5",
        "-xc",
        "-",
        "-ldl",
        "-o",
        tmp_path / "opens.so",
        input=source,
    )
    tiny.plugin(
        wheels,
        "0.10.2",
        extra={"jax_rocm7_plugin/_solver.so": (tmp_path / "opens.so").read_bytes()},
    )
    options = [f"--rocm={path}" for path in prefixes.values() if path.exists()]
    install_wheels(wheels, "--prefix", tmp_path / "p", *options)
    code = "import ctypes, sys; print(ctypes.CDLL(sys.argv[1]).opens())"
    assert run(sys.executable, "-c", code, solver(tmp_path / "p")).stdout == "1\n"


def test_a_module_that_calls_hip_and_does_not_link_it(tmp_path, rocm7):
    tiny.plugin(tmp_path, "0.5.0", needs=(), calls=("hipInit",))
    install_wheels(tmp_path, "--prefix", tmp_path / "p", "--rocm", rocm7, "--only", "plugin")
    assert "[libamdhip64.so.7]" in run("readelf", "-dW", solver(tmp_path / "p")).stdout
    assert search_path(solver(tmp_path / "p")) == [f"{rocm7}/lib"]


def test_therock_and_pip_layouts(tmp_path):
    needs = (*tiny.HIP, "librocm_sysdeps_drm.so.2", "librocblas.so.5")
    tiny.pjrt(tmp_path / "wheels", "0.12.0", needs=needs)
    core = tmp_path / "site/_rocm_sdk_core"
    mock_rocm.build(core, "7.14.0", needs)
    install_wheels(tmp_path / "wheels", "--prefix", tmp_path / "one", "--rocm", core)
    libraries = tmp_path / "site/_rocm_sdk_libraries_gfx94X/lib"
    libraries.mkdir(parents=True)
    shutil.move(core / "lib/librocblas.so.5", libraries)
    done = install_wheels(
        tmp_path / "wheels", "--prefix", tmp_path / "two", "--rocm", core.parent, "--json"
    )
    assert set(json.loads(done.stdout)[0]["resolved"]) == {
        f"{core}/lib/libamdhip64.so.7",
        f"{core}/lib/rocm_sysdeps/lib/librocm_sysdeps_drm.so.2",
        f"{libraries}/librocblas.so.5",
    }


def test_system_folders_never_enter_an_rpath(tmp_path):
    tiny.pjrt(tmp_path, "0.10.2", needs=())
    (tmp_path / "runtime").mkdir()
    options = [
        "--rocm=/usr",
        "--rocm-version=7.2.4",
        f"--library-path={tmp_path}/runtime",
        "--json",
    ]
    (receipt,) = json.loads(install_wheels(tmp_path, "--prefix", tmp_path / "p", *options).stdout)
    assert receipt["rpath"] == [f"{tmp_path}/runtime"]


def test_a_new_version_replaces_the_old_and_spares_the_rest(tmp_path, wheels, rocm7):
    prefix = tmp_path / "p"
    tiny.jaxlib(tiny.release(tmp_path / "older", "0.10.1"), "0.10.1", extra={"jaxlib/gone.py": ""})
    install_wheels(tmp_path / "older", "--prefix", prefix, "--rocm", rocm7)
    site = real.site_of(prefix)
    (site / "jax_plugins/other.py").touch()
    install_wheels(wheels, "--prefix", prefix, "--rocm", rocm7)
    assert {path.name.split("-")[1] for path in site.glob("*.dist-info")} == {"0.10.2.dist"}
    assert (site / "jax_plugins/other.py").exists()
    assert not (site / "jaxlib/gone.py").exists()


def test_a_wheel_cut_short(wheels, refused):
    path = next(wheels.glob("*pjrt*"))
    path.write_bytes(path.read_bytes()[:-40])
    assert "cut short" in refused(wheels)


def test_a_corrupt_stream(wheels, refused):
    path = next(wheels.glob("*pjrt*"))
    data = path.read_bytes()
    start = data.index(b"xla_plugin.so") + len("xla_plugin.so")
    path.write_bytes(data[:start] + b"\xff" * 8 + data[start + 8 :])
    assert "cut short or corrupt" in refused(wheels)


def test_a_wrong_checksum(wheels, refused):
    tiny.wheel(wheels, "jax", "0.10.2", swapped={"jax/__init__.py": '__version__ = "9.99.9"\n'})
    assert "jax/__init__.py has a wrong checksum" in refused(wheels)


def test_a_file_that_record_does_not_list(wheels, refused):
    tiny.wheel(wheels, "jax", "0.10.2", swapped={"jax/extra.py": ""})
    assert "jax/extra.py" in refused(wheels)


@pytest.mark.parametrize("name", ["../../../../evil.py", "{}/evil.py", "jax/..\\..\\evil.py"])
def test_a_path_that_leaves_the_prefix(tmp_path, wheels, refused, name):
    tiny.wheel(wheels, "jax", "0.10.2", contents={name.format(tmp_path): ""})
    assert "leaves the prefix" in refused(wheels)
    assert not list(tmp_path.rglob("evil.py"))


def test_a_library_that_is_none(wheels, refused):
    tiny.pjrt(wheels, "0.10.2", extra={"jax_plugins/xla_rocm7/broken.so": "text"})
    assert "broken.so is not a whole shared library" in refused(wheels)


def test_a_missing_soname_is_named_and_no_other_stands_in(wheels, refused):
    tiny.pjrt(wheels, "0.10.2", needs=("libamd_smi.so.27",))
    assert "missing: libamd_smi.so.27 (Spack package amdsmi)" in refused(wheels)


def test_a_library_missing_further_down(tmp_path, wheels, refused, rocm7):
    rocm = shutil.copytree(rocm7, tmp_path / "rocm")
    (rocm / "lib/librocblas.so.5").unlink()
    tiny.pjrt(wheels, "0.10.2", needs=("librccl.so.1",))
    # The user's own search path must not hide the fault.
    message = refused(wheels, rocm, env=environment(LD_LIBRARY_PATH=rocm7 / "lib"))
    assert "missing: librocblas.so.5 (Spack package rocblas)" in message


def test_a_missing_symbol(wheels, refused):
    tiny.plugin(wheels, "0.10.2", calls=("hipFromTheFuture",))
    assert "undefined symbol: hipFromTheFuture" in refused(wheels)


def test_a_newer_libstdcxx_than_the_tag_admits(wheels, refused):
    tiny.plugin(wheels, "0.10.2", calls=("_ZSt21__throw_in_the_futurev",))
    assert "libstdc++ is older than the wheel needs" in refused(wheels)


def test_two_majors_in_one_prefix(tmp_path, refused, rocm10):
    message = refused(tiny.release(tmp_path / "ten", "0.10.2", "rocm10"), rocm10)
    assert "cannot stand beside jax_rocm10_plugin" in message


def limited(kind, size):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (size, size))}


def test_a_full_disk(wheels, refused):
    tiny.jaxlib(wheels, "0.10.2", extra={"jaxlib/large": bytes(2 << 20)})
    assert "free some space" in refused(wheels, **limited(resource.RLIMIT_FSIZE, 1 << 20))


def test_limits_hold_under_a_memory_cap(wheels, refused):
    cap = limited(resource.RLIMIT_DATA, 300 << 20)
    path = tiny.wheel(
        wheels, "jax", "0.10.2", contents={f"jax/{n}": "" for n in range(archive.MAX_FILES)}
    )
    assert "over 20000 files" in refused(wheels, **cap)
    with zipfile.ZipFile(tiny.jax(wheels, "0.10.2"), "a") as bomb:
        bomb.writestr("jax/bomb", "")
        bomb.getinfo("jax/bomb").file_size = archive.MAX_UNPACKED_BYTES
    assert f"{path} is too large: it unpacks to over 8 GiB" in refused(wheels, **cap)


KILLED = """
import os, pathlib, signal, sys
from spack_repo.jax_rocm.install_wheels import cli
left, rename = int(sys.argv.pop(1)), pathlib.Path.rename
def dying(self, target):
    global left
    left -= 1
    return rename(self, target) if left >= 0 else os.kill(os.getpid(), signal.SIGKILL)
pathlib.Path.rename = dying
cli.main()
"""


@pytest.mark.parametrize("renames", [0, 3, 11])
def test_the_next_run_recovers_from_a_kill(tmp_path, older, wheels, rocm7, renames):
    def names(prefix):
        return {path.relative_to(prefix).as_posix() for path in prefix.rglob("*")}

    prefix = shutil.copytree(older, tmp_path / "prefix", symlinks=True)
    arguments = [wheels, "--rocm", rocm7, "--prefix", prefix]
    done = run(sys.executable, "-c", KILLED, renames, *arguments, ok=None, cwd=ROOT)
    assert done.returncode == -signal.SIGKILL
    install_wheels(*arguments)
    assert names(prefix) == {name.replace("0.10.1", "0.10.2") for name in names(older)}


def test_two_installs_at_once(tmp_path, wheels, rocm7):
    options = ["--prefix", tmp_path / "p", "--rocm", rocm7]
    houses = [wheels, tiny.release(tmp_path / "older", "0.10.1")] * 2
    runs = [
        subprocess.Popen([sys.executable, SCRIPTS / "install_wheels.py", h, *options])
        for h in houses
    ]
    assert [process.wait(120) for process in runs] == [0] * 4
    found = [path.name.split("-")[1] for path in real.site_of(tmp_path / "p").glob("*.dist-info")]
    assert len(found) == 4
    assert len(set(found)) == 1


def test_jaxlibs_modules_lose_bazels_folders(tmp_path):
    module = tiny.library(("libjax.so",), rpath="$ORIGIN/../_solib_x86_64/_U_Sjaxlib:$ORIGIN")
    tiny.jaxlib(tmp_path / "wheels", "0.99.0", extra={"jaxlib/_jax.so": module})
    install_wheels(tmp_path / "wheels", "--prefix", tmp_path / "p")
    (path,) = tmp_path.glob("p/lib/*/*/jaxlib/_jax.so")
    assert search_path(path) == ["$ORIGIN"]
    assert files.record_digest(path) in next(path.parents[1].glob("*/RECORD")).read_text()
