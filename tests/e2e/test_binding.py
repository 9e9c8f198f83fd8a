"""Real wheels through install_wheels.py onto a mock ROCm, then as far as compiling for a GPU."""

import json
import re
import zipfile

import pytest

from support import environment, install_wheels, real, run, slow, tiny


@pytest.fixture(scope="module")
def python():
    return real.numpy_venv() / "bin/python"


@pytest.mark.parametrize(
    "version, rocm, split", [slow("0.6.0", "7.0.2", False), ("0.12.0", "10.1.0", True)]
)
def test_jax_compiles_for_the_gpu(tmp_path, python, version, rocm, split):
    """jaxlib 0.6.0 never looks for a ROCm 7 plugin, so its kernels load through the alias."""
    wanted = real.releases(version, rocm)
    prefixes = real.mock(tmp_path / "rocm", rocm, wanted, split=split)
    options = {f"--rocm={path}" for path in prefixes.values() if path.exists()}
    install_wheels(
        real.wheelhouse(tmp_path / "wheels", wanted[2:]), "--prefix", tmp_path / "p", *options
    )
    site = real.site_of(tmp_path / "p")
    for library in [*site.glob("jax_rocm*/*.so"), *site.glob("jax_plugins/*/*.so")]:
        (path,) = re.findall(r"\(R(?:UN)?PATH\).*\[(.*)\]", run("readelf", "-dW", library).stdout)
        assert all(p == "$ORIGIN" or p.startswith(f"{tmp_path}/rocm") for p in path.split(":"))
    path = ":".join(map(str, [site, *real.without_gpu(version)]))
    result = real.probe(python, PYTHONPATH=path, ROCM_PATH=prefixes["llvm-amdgpu"])
    real.assert_on_mock_gpu(result, version, rocm, tmp_path / "rocm")


def as_rocm10(path, folder):
    """The wheel that the same tree gives on ROCm 10."""
    name, version, *tag = path.stem.replace("rocm7", "rocm10").split("-")
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if ".dist-info/" not in n and not n.endswith("/")]
        contents = {n.replace("rocm7", "rocm10"): archive.read(n) for n in names}
    tiny.wheel(folder, name, version, "-".join(tag), contents, level=0)
    path.unlink()


@pytest.mark.slow
def test_0_10_0_on_rocm_10_needs_the_alias(tmp_path, python):
    wanted = real.releases("0.10.0.post1", "7.2.0")
    wheels = real.wheelhouse(tmp_path / "wheels", wanted)
    for path in list(wheels.glob("*rocm7*")):
        as_rocm10(path, wheels)
    real.mock(tmp_path / "rocm", "10.0.0", wanted)
    done = install_wheels(
        wheels, "--prefix", tmp_path / "p", "--rocm", tmp_path / "rocm", "--json"
    )
    assert json.loads(done.stdout)[2]["alias"] == "jax_rocm7_plugin"
    site = real.site_of(tmp_path / "p")
    real.assert_on_mock_gpu(
        real.probe(python, PYTHONPATH=site), "0.10.0", "10.0.0", tmp_path / "rocm"
    )
    code = """if True:
        import jax_plugins.xla_rocm10 as pjrt
        getattr(pjrt, "_import_extensions", int)()
        print(pjrt.rocm_plugin_extension.__name__)"""
    assert "jax_rocm10_plugin." in run(python, "-c", code, env=environment(PYTHONPATH=site)).stdout

    (site / "jax_rocm7_plugin").rename(site / "hidden")
    assert real.probe(python, PYTHONPATH=site)["solver"] is None


def test_0_12_0_is_refused_by_a_rocm_that_is_not_therocks(tmp_path, rocm10):
    """The mock has what AMD's packages have, and none of TheRock's own copies of libraries."""
    wheels = real.wheelhouse(tmp_path / "wheels", real.releases("0.12.0", "10.1.0")[3:])
    message = install_wheels(wheels, "--prefix", tmp_path / "p", "--rocm", rocm10, ok=False).stderr
    assert f"jax_rocm10_pjrt 0.12.0 cannot load with ROCm 10.0.0 at {rocm10}" in message
    assert "missing: librocm_sysdeps_drm.so.2" in message
