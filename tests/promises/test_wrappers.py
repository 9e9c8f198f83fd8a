"""Released functions that the project no longer calls still give e7fc385's answers."""

import pytest

from spack_repo.jax_rocm import fit, table
from spack_repo.jax_rocm.errors import JaxSetupError
from spack_repo.jax_rocm.wheels import loader, prefix
from spack_repo.jax_rocm.wheels.archive import Wheel
from support import layouts, tiny

TABLE = table.load()


def test_the_rules():
    pjrt, plugin = (TABLE.get(f"jax_rocm7_{kind}", "0.11.2") for kind in ("pjrt", "plugin"))
    limits = fit.rocm_limits(TABLE, pjrt)
    assert [(limit.rocm, limit.soft) for limit in limits] == [("7:7.1", False), ("7.2:7.13", True)]
    assert isinstance(limits[0], fit.RocmLimit) and "links libamd_smi.so.26" in limits[0].reason
    assert fit.rocm_limits(TABLE, plugin) and not fit.further_limits(TABLE, plugin)
    assert fit.missing_target("it", ["gfx9-4-generic"], "gfx942") is None
    assert fit.missing_target("it", ["gfx90a"], "gfx942").startswith("it has no code for gfx942")


def test_the_loaders_answer(rocm7):
    hip = f"{rocm7}/lib/libamdhip64.so.7"
    failed = loader.Load("a.so", "librccl.so.1: cannot open shared object file")
    assert failed.explain()[0] == "missing: librccl.so.1 (Spack package rccl)"
    assert loader.Load("a.so", mapped=[hip, "/lib/libc.so.6"]).rocm_libraries == [hip]
    assert loader.rocm_of(hip) == ("rocm", "7.2.0", (str(rocm7),))


def test_a_prefixs_wheels(tmp_path):
    site = prefix.scheme_of(tmp_path)["purelib"]
    names = "jax_rocm7_pjrt-0.10.2", "numpy-2.0"
    layouts.write(tmp_path / site, {f"{name}.dist-info/RECORD": "" for name in names})
    assert list(prefix.installed(tmp_path).values()) == ["jax_rocm7_pjrt"]
    wheel = Wheel.at(tiny.pjrt(tmp_path, "0.10.2", "rocm10"))
    with pytest.raises(JaxSetupError, match="cannot stand beside"):
        prefix.Transaction(tmp_path).refuse_other_plugins([wheel])


def test_an_unknown_name_is_still_an_error():
    with pytest.raises(ImportError):
        from spack_repo.jax_rocm.fit import rocm_limit  # noqa: F401
