"""The ways in which ROCm lies on disk, and what `spack-jax externals` makes of each."""

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from spack_jax.spack_driver.settings import yaml_text
from spack_repo.jax_rocm.toolkit.version_files import stated_version
from support import environment, layouts
from support.in_process import spack_jax


def externals(*arguments, **options):
    done = spack_jax("externals", *arguments, **options)
    packages = yaml.safe_load(done.stdout)["packages"]
    found = {e["spec"]: e["prefix"] for package in packages.values() for e in package["externals"]}
    return found, done.stderr


@pytest.mark.parametrize("name", layouts.NAMES)
def test_each_layout(tmp_path, name):
    given_folder, expected = layouts.make(tmp_path, name)
    found, _ = externals(given_folder)
    assert {
        spec: path for spec, path in found.items() if spec.startswith(("hip@", "rocblas@"))
    } == expected


@pytest.mark.parametrize(
    "content",
    [
        b"7.2.4",
        b"7.2.4\r\n",
        b"\xef\xbb\xbf7.2.4\n",
        b"\n\n 7.2.4\n\n",
        b"7.2.4-43\n",
        "7.2.4".encode("utf-16"),
    ],
)
def test_a_version_file_in_any_dress(tmp_path, content):
    layouts.write(tmp_path, {".info/version": content})
    assert stated_version("rocm", str(tmp_path)) == "7.2.4"


def test_the_sources_of_the_version_in_their_order(tmp_path):
    sources = {
        ".info/version": "7.2.1",
        "include/rocm-core/rocm_version.h": layouts.header("7.2.2"),
        "lib/librocm-core.so.1.0.70203": "",
        "share/therock/therock_manifest.json": '{"rocm_version": "7.2.4a20260101"}',
    }
    hips = {"share/hip/version": "HIP_VERSION_MAJOR=7", "lib/libamdhip64.so.7.2.53211": ""}
    layouts.write(tmp_path, {**sources, **hips})
    for patch, name in enumerate(sources, 1):
        assert stated_version("rocm", str(tmp_path)) == f"7.2.{patch}"
        (tmp_path / name).unlink()
    assert "does not say which ROCm" in spack_jax("externals", tmp_path, ok=False).stderr


def test_it_lists_what_is_there_and_says_what_matters(tmp_path):
    folder, _ = layouts.make(tmp_path, "vendor")
    for name in ("librccl.so.1", "libhiprand.so.1"):
        (folder / "lib" / name).unlink()
    found, notes = externals(env=environment(ROCM_PATH=folder))
    assert not any(spec.startswith(("rccl@", "hiprand@")) for spec in found)
    assert "missing: rccl, which the wheels of JAX 0.6.0, 0.7.1" in notes
    assert "hiprand" in notes.partition("of no matter")[2]


def test_a_missing_folder(tmp_path):
    assert "no such folder" in spack_jax("externals", tmp_path / "absent", ok=False).stderr


scalars = (
    st.text(st.characters(max_codepoint=0x2FFF, exclude_categories=["Cc", "Zl", "Zp"]))
    | st.booleans()
)


@given(
    st.recursive(
        scalars, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from("abc"), inner)
    )
)
def test_yaml_reads_back(value):
    assert yaml.safe_load(yaml_text({"key": value})) == {"key": value}
