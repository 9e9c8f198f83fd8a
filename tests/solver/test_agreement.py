"""`spack-jax versions` offers exactly what the solver can install, whatever the table holds."""

import itertools
import os
import random

import pytest

from spack_jax.resolve.verdicts import Judge
from spack_repo.jax_rocm.common import ranges, versions
from spack_repo.jax_rocm.rules.site import Site
from spack_repo.jax_rocm.table.loading import load_table, merge_tables, read_table
from spack_repo.jax_rocm.toolkit.model import Toolkit
from support import spacks, stub_builtin, tables

PYTHONS = [f"3.{minor}" for minor in range(9, 16)] + ["3.13t", "3.14t", "3.15t"]

#: A spec's variants, and the same as a site's fields.
WISHES = {
    "": {},
    "+older_rocm": {"older_rocm": True},
    "amdgpu_target=gfx950,gfx906": {"gpus": ["gfx950", "gfx906"]},
}


def solved(spack, spec):
    """Each Python, ROCm and JAX release of any solution."""
    solutions = spack.ask("every_solution", spec, ["python", "hip", "py-jax"])
    return {
        (versions.series(s["python"]) + s.get("free", ""), s.get("hip"), s["py-jax"])
        for s in solutions
    }


def offered(known, rocms, within, **wishes):
    found = set()
    for python, rocm in itertools.product(PYTHONS, rocms):
        site = Site(python, "linux-x86_64", rocm and Toolkit("rocm", rocm), **wishes)
        for verdict in Judge(known, site).verdicts():
            if verdict.releases and ranges.within(verdict.version, within):
                found.add((python, rocm, verdict.version))
    return found


def assert_agreement(spack, known, within):
    for variants, wishes in WISHES.items():
        expected = offered(known, stub_builtin.ROCM_VERSIONS, within, **wishes)
        assert expected
        assert solved(spack, f"py-jax@{within} +rocm {variants}") == expected
    on_the_cpu = f"py-jax@{within} ~rocm ~cuda build_system=wheel ^py-jaxlib build_system=wheel"
    expected = offered(known, [None], within)
    assert expected
    assert solved(spack, on_the_cpu) == expected


def test_on_the_repositorys_table(spack):
    assert_agreement(spack, load_table(), "0:")


@pytest.mark.parametrize("seed", range(int(os.environ.get("SPACK_JAX_TEST_TABLES", 2))))
@pytest.mark.slow
def test_on_a_random_table(tmp_path, seed):
    path = tables.write(tmp_path / "site.json", tables.random_releases(random.Random(seed), 20))
    known = merge_tables({"ours": load_table(), "site": read_table(str(path))})
    with spacks.Spack(tmp_path, SPACK_JAX_RELEASES=path) as spack:
        assert_agreement(spack, known, "0.90:")
