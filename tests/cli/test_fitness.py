"""The copy of a built wheel that is fit for an index."""

import platform
import re
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest
from installer.sources import WheelFile

from spack_repo.jax_rocm.common.other_python import module_arguments
from spack_repo.jax_rocm.install_wheels import fitness
from spack_repo.jax_rocm.install_wheels.archive import Wheel
from spack_repo.jax_rocm.table.loading import load_table
from support import real, run, tiny

MACHINE = platform.machine()
BAZELS = "external/local_config_rocm/rocm/rocm_dist/lib"


def with_library(folder, library, name="jaxlib", version="0.10.2", tag=tiny.LINUX):
    return tiny.wheel(folder, name, version, f"py3-none-{tag}", {f"{name}/a.so": library})


def fit(path):
    return fitness.fit_copy(Wheel.at(path, jax_only=False), path.parent / "fit")


def search_path(path, member="a.so"):
    """As binutils reads it: the kind, then the entries."""
    with zipfile.ZipFile(path) as archive, tempfile.TemporaryDirectory() as scratch:
        (name,) = (name for name in archive.namelist() if name.endswith(member))
        listing = run("readelf", "-dW", archive.extract(name, scratch)).stdout
    found = re.findall(r"\((RPATH|RUNPATH)\).*\[(.*)\]", listing)
    return [word for kind, text in found for word in (kind, *text.split(":"))]


@pytest.mark.parametrize(
    "before, after",
    [
        (f"$ORIGIN/x:{BAZELS}::.:/opt/rocm/lib", ["RUNPATH", "$ORIGIN/x", "/opt/rocm/lib"]),
        ("/sw/gcc/lib64:/usr/lib64:/opt/rocm/../ada:/library", ["RUNPATH", "/usr/lib64"]),
        ("$ORIGIN:$ORIGINAL,--disable-new-dtags", ["RPATH", "$ORIGIN"]),
        (BAZELS, []),
    ],
)
def test_stray_entries_are_dropped(tmp_path, before, after):
    assert search_path(fit(with_library(tmp_path, tiny.library(rpath=before)))) == after


def test_a_plugin_gets_the_entries_of_upstreams(tmp_path):
    _, upstreams = real.fetch(load_table().get("jax_rocm7_plugin", "0.10.2"), "3.12")
    theirs = [e for e in search_path(upstreams, "_solver.so") if re.match(r"\$(?!.*_solib_)", e)]
    library = tiny.library(rpath=f"/opt/rocm/lib:{BAZELS}")
    ours = fit(with_library(tmp_path, library, "jax_rocm7_plugin"))
    assert search_path(ours) == ["RUNPATH", *theirs, "/opt/rocm/lib"]


def test_a_pjrt_then_loads_with_a_rocm_from_pip(tmp_path):
    hip = ("libamdhip64.so.99",)
    member = "jax_plugins/xla_rocm7/xla_plugin.so"
    built = tiny.pjrt(tmp_path, "0.10.2", extra={member: tiny.library(hip, rpath=BAZELS)})
    site = tmp_path / "site"
    (site / "_rocm_sdk_core/lib").mkdir(parents=True)
    (site / "_rocm_sdk_core/lib" / hip[0]).write_bytes(tiny.library())
    load = [sys.executable, "-c", "import ctypes, sys; ctypes.CDLL(sys.argv[1])", site / member]
    zipfile.ZipFile(built).extractall(site)
    assert hip[0] in run(*load, ok=None).stderr
    zipfile.ZipFile(fit(built)).extractall(site)
    run(*load)


@pytest.mark.parametrize(
    "needs, claimed, true",
    [
        ("GLIBC_2.34", "manylinux_2_27", "manylinux_2_34"),
        ("GLIBC_2.27", "manylinux2014", "manylinux_2_27"),
        ("GLIBC_2.17", "manylinux_2_28", "manylinux_2_28"),
        ("GLIBC_ABI_DT_RELR", "manylinux_2_27", "manylinux_2_36"),
        ("GLIBCXX_3.4.24", "manylinux_2_27", "manylinux_2_27"),
        ("GLIBCXX_3.4.30", "manylinux_2_27", "manylinux_2_35"),
        ("CXXABI_1.3.13", "manylinux_2_27", "manylinux_2_34"),
        ("GCC_12.0.0", "manylinux_2_27", "manylinux_2_35"),
        ("GLIBCXX_3.4.99", "manylinux_2_27", "linux"),
        ("hip_6.0", "linux", "manylinux_2_17"),
    ],
)
def test_the_tag_is_what_the_symbols_bear_out(tmp_path, needs, claimed, true):
    copy = fit(with_library(tmp_path, tiny.needing(needs), tag=f"{claimed}_{MACHINE}"))
    assert copy.name == f"jaxlib-0.10.2-py3-none-{true}_{MACHINE}.whl"
    with WheelFile.open(copy) as source:
        source.validate_record()
        tags = re.findall("Tag: (.*)", source.read_dist_info("WHEEL"))
    assert tags == [f"py3-none-{true}_{MACHINE}"]


def test_repacking_keeps_dates_and_modes_and_gives_the_same_bytes(tmp_path):
    built = with_library(tmp_path, tiny.library(rpath=BAZELS))
    first = fit(built).read_bytes()
    assert fit(built).read_bytes() == first
    before, after = (
        [(i.filename, i.date_time, i.external_attr) for i in zipfile.ZipFile(path).infolist()]
        for path in (built, fit(built))
    )
    assert after == before
    with WheelFile.open(fit(built)) as source:
        source.validate_record()


@pytest.mark.parametrize(
    "name, version, rpath",
    [
        ("jax_rocm7_plugin", "0.10.2", tiny.FOR_PIP),
        ("jax_rocm7_plugin", "0.9.2", "$ORIGIN/../rocm/lib"),
        ("jax_rocm60_plugin", "0.5.0", "/opt/rocm-6.4.3/lib"),
        ("jax_cuda12_plugin", "0.10.2", ""),
    ],
    ids=["rocm7", "older", "rocm6", "cuda"],
)
def test_a_fit_wheel_is_copied_unchanged(tmp_path, name, version, rpath):
    built = with_library(tmp_path, tiny.library(rpath=rpath), name, version)
    assert fit(built).read_bytes() == built.read_bytes()


def test_a_wheel_for_macos_is_copied_unchanged(tmp_path):
    built = with_library(tmp_path, b"\xcf\xfa\xed\xfe", tag="macosx_11_0_arm64")
    assert fit(built).read_bytes() == built.read_bytes()


def test_upstreams_plugin_is_fit(tmp_path):
    real.wheelhouse(tmp_path, [load_table().get("jax_rocm7_plugin", "0.10.2")], "3.12")
    assert fitness.faults(Wheel.at(next(tmp_path.iterdir())), tmp_path) == []


def as_a_module(*arguments, **options):
    return run(sys.executable, *module_arguments("install_wheels.fitness"), *arguments, **options)


def test_the_module_prints_the_copys_path(tmp_path):
    built = with_library(tmp_path, tiny.needing("GLIBC_2.34"))
    printed = as_a_module(built, tmp_path / "new").stdout.splitlines()[-1]
    assert list((tmp_path / "new").iterdir()) == [Path(printed)]


def test_the_module_explains_bad_input(tmp_path):
    cut = with_library(tmp_path, tiny.library()[:200])
    for wheel, folder, cause in [
        (cut, "new", f"{cut} is damaged: a.so is not a whole shared library"),
        (cut, ".", "holds the wheel itself"),
        (tmp_path / "build.log", "new", "is not named as a wheel is"),
        (tmp_path / "jax-1-py3-none-any.whl", "new", "No such file"),
    ]:
        said = as_a_module(wheel, tmp_path / folder, ok=False).stderr
        assert re.match(f"error: .*{re.escape(cause)}", said)
