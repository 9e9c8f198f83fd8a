"""TransformerEngine's wheels in the installer, the doctor and the pipeline. All are tiny ones."""

import json
from pathlib import Path

import pytest

from spack_repo.jax_rocm.common.installed import Distribution
from spack_repo.jax_rocm.doctor import transformer_engine
from support import layouts, mock_transformer_engine, real, small_site
from support.in_process import install_wheels, spack_jax

ROCM = small_site.Site.rocm
BOTH = ["--with=transformer-engine-rocm7", "--with=transformer-engine-rocm-jax"]


def install(wheels, prefix, *names, rocm="7.14.0", ok=True):
    return install_wheels(
        wheels, "--prefix", prefix, "--rocm", ROCM(rocm), "--json", *names, ok=ok
    )


def test_the_extension_loads_on_its_core_which_is_bound(tmp_path):
    done = install(
        mock_transformer_engine.tiny_wheels(tmp_path / "wheels"), tmp_path / "prefix", *BOTH[::-1]
    )
    extension, core = json.loads(done.stdout)
    assert str(ROCM() / "lib") in core["rpath"]
    assert extension["loaded"]
    assert core["resolved"] == [str((ROCM() / "lib/libamdhip64.so.7").resolve())]
    assert not (real.site_of(tmp_path / "prefix") / "jax_plugins").exists()


@pytest.mark.parametrize(
    "calls, names, rocm, cause",
    [
        ("nvte_gone", BOTH, "7.14.0", "undefined symbol: nvte_gone"),
        ("entry", BOTH[1:], "7.14.0", "install TransformerEngine's core into the same prefix"),
        ("entry", BOTH, "10.1.0", "use transformer_engine_rocm10"),
    ],
)
def test_what_would_not_import_is_not_installed(tmp_path, calls, names, rocm, cause):
    wheels = mock_transformer_engine.tiny_wheels(tmp_path / "wheels", calls=calls)
    assert cause in install(wheels, tmp_path / "prefix", *names, rocm=rocm, ok=False).stderr
    assert not (tmp_path / "prefix").exists()


def test_the_doctor(tmp_path, monkeypatch):
    def said(jax="0.11.0", major=7, gpus=("gfx942",)):
        plugin = Distribution(f"jax_rocm{major}_plugin", jax, Path("none.dist-info"))
        return [f"{each.status} {each.message}" for each in transformer_engine.check(plugin, gpus)]

    assert said() == []
    install(mock_transformer_engine.tiny_wheels(tmp_path / "wheels"), tmp_path / "prefix", *BOTH)
    site = real.site_of(tmp_path / "prefix")
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("ROCM_PATH", str(ROCM()))
    (passed,) = said()
    assert passed.startswith("passed")
    assert passed.endswith("all 2 load")
    assert said(jax="0.11.2", gpus=["gfx90a"])[1:] == [
        "warning AMD has paired transformer_engine_rocm7 2.17.0 with JAX 0.11.0, and this is "
        "JAX 0.11.2",
        "warning TransformerEngine has no kernels for gfx90a",
    ]
    assert "does not go with a JAX for ROCm 10" in said(major=10)[0]

    monkeypatch.setenv("ROCM_PATH", str(ROCM("10.1.0")))
    assert said()[-1].startswith("failed TransformerEngine will find ROCm 10.1.0 at")
    (site / "transformer_engine/wheel_lib/libtransformer_engine.so").write_text("cut")
    assert "cannot load libtransformer_engine.so" in said()[0]


def test_promote_publishes_it_for_every_major(tmp_path):
    wheels, index = tmp_path / "wheels", tmp_path / "index"
    for major, label in ((7, "rocm7.14.0"), (10, "rocm10.1.0"), (11, "rocm11.0.0")):
        mock_transformer_engine.tiny_wheels(wheels, major, f"2.18.0+{label}")
    layouts.write(wheels, {"transformer_engine_rocm_jax-2.18.0+rocm7.14.0.tar.gz": "source"})
    spack_jax("promote", wheels, "--to", index)
    for name in ("rocm7", "rocm10", "rocm11", "rocm-jax"):
        assert f"transformer-engine-{name}/" in (index / "index.html").read_text()
    page = (index / "transformer-engine-rocm-jax/index.html").read_text()
    assert page.count("#sha256=") == 4
    assert "%2Brocm7.14.0.tar.gz#" in page

    mock_transformer_engine.tiny_wheels(wheels, 7, "2.19.0+rocm10.1.0")
    refusal = spack_jax("promote", wheels, "--to", index, ok=False).stderr
    assert "is named for rocm 7, but its version says rocm10" in refusal
