"""The helper takes a wheel that was unpacked beforehand, but only the same one, bound alike."""

import shutil

import pytest

from spack_repo.jax_rocm.install_wheels.prepared import VARIABLE
from support import environment, real, snapshot, tiny
from support.in_process import install_wheels

LARGE = "jax_plugins/xla_rocm7/large"


@pytest.fixture
def top(tmp_path, rocm7):
    """It has a pjrt, a ROCm, and that pjrt prepared for that ROCm."""
    shutil.copytree(rocm7, tmp_path / "rocm", symlinks=True)
    tiny.pjrt(tmp_path / "wheels", "0.10.2", extra={LARGE: bytes(1 << 20)})
    install(tmp_path, "ready", "--rocm", tmp_path / "rocm")
    return tmp_path


def install(top, name, *options, **more):
    env = environment(**{VARIABLE: f"{top}/none:{top}/ready"})
    return install_wheels(top / "wheels", "--prefix", top / name, *options, env=env, **more)


def is_shared(top):
    return (real.site_of(top / "new") / LARGE).samefile(real.site_of(top / "ready") / LARGE)


def test_it_gives_the_same_files_and_leaves_its_source_alone(top):
    def contents(prefix):
        paths = (path for path in prefix.rglob("*") if path.is_file())
        # Bytecode holds the date of its source.
        return {p.relative_to(prefix): p.read_bytes()[12 * (p.suffix == ".pyc") :] for p in paths}

    before = snapshot(top / "ready")
    install(top, "new", "--rocm", top / "rocm")
    assert is_shared(top)
    assert contents(top / "new") == contents(top / "ready")
    assert snapshot(top / "ready") == before


def test_another_rocm_or_search_path_or_file_is_unpacked_anew(top, rocm7):
    for options in (["--rocm", rocm7], ["--rocm", top / "rocm", "--library-path", top]):
        install(top, "new", *options)
        assert not is_shared(top)
    tiny.pjrt(top / "wheels", "0.10.2", extra={LARGE: b"x" * (1 << 20)})
    install(top, "new", "--rocm", top / "rocm")
    assert not is_shared(top)


def test_a_script_gets_its_own_python(top):
    script = {"jax_rocm7_pjrt-0.10.2.data/scripts/tool": "#!python\n"}
    tiny.pjrt(top / "wheels", "0.10.2", extra={LARGE: bytes(1 << 20), **script})
    for name in ("ready", "new"):
        install(top, name, "--rocm", top / "rocm")
    assert not is_shared(top)


def test_it_must_still_load(top):
    (top / "rocm/lib/libamdhip64.so.7").write_text("no library any more")
    assert "cannot load" in install(top, "new", "--rocm", top / "rocm", ok=False).stderr
    assert not list(top.glob("new/lib*"))
