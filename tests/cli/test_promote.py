import json
import shutil
import sys

import pytest

from spack_repo.jax_rocm.table.loading import load_table
from support import environment, index, real, run, snapshot, tiny
from support.in_process import spack_jax


@pytest.fixture
def wheels(tmp_path):
    return tiny.release(tmp_path / "wheels", "0.10.0", "rocm10", "+rocm10.0.0")


def promote(wheels, *options, **more):
    return spack_jax("promote", wheels, "--to", wheels.parent / "index", *options, **more)


def test_pip_installs_from_the_index(tmp_path, wheels):
    promote(wheels)
    with index.files(tmp_path / "index") as url:
        pip = [sys.executable, "-m", "pip", "install", "--no-cache-dir", "--index-url", url]
        env = environment(PIP_CONFIG_FILE="/dev/null", PIP_FIND_LINKS="", PIP_EXTRA_INDEX_URL="")
        run(*pip, "--target", tmp_path / "site", "jax", "jax-rocm10-plugin", env=env)
        assert len(list(tmp_path.glob("site/*.dist-info"))) == 4
        next(tmp_path.glob("index/jaxlib/*.whl")).write_bytes(tiny.jax(tmp_path, "1").read_bytes())
        assert (
            "HASHES"
            in run(*pip, "--target", tmp_path / "again", "jaxlib", env=env, ok=False).stderr
        )


def test_unknown_files_are_reported(wheels):
    misnamed = tiny.pjrt(wheels, "0.10.0", "rocm1").name
    (wheels / "logs").mkdir()
    (wheels / "logs/build.log").touch()
    done = promote(wheels, "--json")
    result = json.loads(done.stdout)
    assert result["unknown"] == [misnamed, "logs/build.log"]
    assert len(result["promote"]) == 4
    assert "--rocm_version" in done.stderr


def test_a_plugin_needs_a_pjrt_here_or_published(tmp_path, wheels):
    tiny.plugin(tmp_path / "later", "0.10.0+rocm10.0.0", "rocm10", python="cp399")
    assert "has no jax_rocm10_pjrt" in promote(tmp_path / "later", ok=False).stderr
    assert not (tmp_path / "index").exists()
    promote(wheels)
    promote(tmp_path / "later")
    assert (tmp_path / "index/jax-rocm10-plugin/index.html").read_text().count("#sha256=") == 2


@pytest.mark.parametrize(
    "gpu, label, ok",
    [
        ("rocm7", "rocm10.0.0", False),
        ("rocm10", "devrocm7.15.0", False),
        ("rocm60", "rocm6.4.3", True),
        ("rocm7", "rocm700", True),
    ],
)
def test_the_major_must_match_the_local_version(tmp_path, gpu, label, ok):
    tiny.pjrt(tmp_path / "wheels", f"0.10.0+{label}", gpu)
    assert ("its version says" in promote(tmp_path / "wheels", ok=ok).stderr) != ok


def test_a_published_file_is_never_replaced(tmp_path, wheels):
    promote(wheels)
    before = snapshot(tmp_path / "index")
    promote(wheels)
    tiny.jax(wheels, "0.10.1")
    promote(wheels, "--dry-run")
    tiny.jaxlib(wheels, "0.10.0", extra={"jaxlib/new.py": ""})
    assert "other bytes" in promote(wheels, ok=False).stderr
    assert snapshot(tmp_path / "index") == before


def test_a_damaged_wheel_is_not_published(wheels):
    next(wheels.glob("jaxlib*")).write_bytes(b"PK")
    assert "damaged" in promote(wheels, ok=False).stderr


def test_file_names_stay_text(tmp_path):
    tiny.wheel(tmp_path / "wheels", "jax", "0.10.0", '1"><script>-py3-none-any')
    promote(tmp_path / "wheels")
    page = (tmp_path / "index/jax/index.html").read_text()
    assert "<script>" not in page
    assert "1&quot;&gt;&lt;script&gt;" in page


def test_a_browsers_second_download_is_not_promoted(tmp_path):
    path = tiny.jax(tmp_path / "wheels", "0.99.0")
    copy = path.with_name(path.name.replace(".whl", " (1).whl"))
    copy.write_bytes(path.read_bytes())
    done = spack_jax("promote", path.parent, "--to", tmp_path / "index", "--json")
    assert json.loads(done.stdout) == {"promote": [path.name], "unknown": [copy.name]}


def unfit_pjrt(folder, library):
    return tiny.pjrt(folder, "0.10.2", extra={"jax_plugins/xla_rocm7/xla_plugin.so": library})


@pytest.mark.parametrize(
    "rpath, cause",
    [
        (f"{tiny.FOR_PIP}:external/lib", "'external/lib', which is relative to the working"),
        (f"{tiny.FOR_PIP}:", "'', which is relative to the working directory"),
        (f"{tiny.FOR_PIP}:/stage/lib", "'/stage/lib', a folder of the build machine"),
        ("/opt/rocm/lib", "does not search the folders of a ROCm from pip"),
    ],
    ids=["relative", "empty", "absolute", "pip"],
)
def test_a_wrong_search_path_is_refused(tmp_path, wheels, rpath, cause):
    wheel = unfit_pjrt(wheels, tiny.library(rpath=rpath))
    said = promote(wheels, ok=False).stderr
    assert f"{wheel.name} is unfit" in said
    assert cause in said
    assert "add --repair" in said
    assert not (tmp_path / "index").exists()


def test_an_untrue_tag_is_refused(wheels):
    tiny.jaxlib(wheels, "0.10.0", extra={"jaxlib/a.so": tiny.needing("GLIBC_2.34")})
    said = promote(wheels, ok=False).stderr
    assert f"should be {tiny.LINUX.replace('2_27', '2_34')}, since it needs GLIBC_2.34" in said


def test_repair_publishes_a_fit_copy_and_leaves_the_wheelhouse(tmp_path, wheels):
    name = unfit_pjrt(wheels, tiny.needing("GLIBC_2.34")).name.replace("2_27", "2_34")
    before = snapshot(wheels)
    assert name in json.loads(promote(wheels, "--repair", "--json").stdout)["promote"]
    assert snapshot(wheels) == before
    assert [path.name for path in tmp_path.glob("index/jax-rocm7-pjrt/*.whl")] == [name]
    promote(wheels, "--repair")
    spack_jax("promote", tmp_path / "index/jax-rocm7-pjrt", "--to", tmp_path / "another")


@pytest.mark.parametrize("options", [[], ["--repair"]], ids=["plain", "repair"])
def test_an_unfit_wheel_that_is_published_stays(tmp_path, options):
    wheel = unfit_pjrt(tmp_path / "wheels", tiny.needing("GLIBC_2.34"))
    folder = shutil.copytree(wheel.parent, tmp_path / "index/jax-rocm7-pjrt")
    promote(wheel.parent, *options)
    assert [path.read_bytes() for path in folder.glob("*.whl")] == [wheel.read_bytes()]


def test_only_upstreams_own_file_may_be_unfit(tmp_path):
    """The _rnn.so of this one searches a folder that is relative to the working directory."""
    release = load_table().get("jax_rocm60_plugin", "0.5.0")
    wheels = real.wheelhouse(tmp_path / "wheels", [release], "3.12")
    tiny.wheel(wheels, "jax_rocm60_pjrt", "0.5.0")
    promote(wheels, "--dry-run")
    (link,) = wheels.glob("*plugin*")
    other = link.read_bytes() + b"\0"
    link.unlink()
    link.write_bytes(other)
    assert "_rnn.so searches" in promote(wheels, ok=False).stderr
