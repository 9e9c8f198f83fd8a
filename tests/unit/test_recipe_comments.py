"""From the plugin's or the pjrt's recipe alone, a reader learns what a release needs."""

import re

import pytest

from spack_jax import ROOT
from spack_jax.release import recipe_comments
from spack_repo.jax_rocm.table.entries import Release
from spack_repo.jax_rocm.table.loading import load_table, merge_tables
from spack_repo.jax_rocm.table.model import Table
from support import tables


def recipe(kind):
    return (ROOT / f"packages/py_jax_rocm_{kind}/package.py").resolve()


def said_of(version, text):
    """The wheel's line and the components, in the one paragraph that names this release."""
    paragraphs = re.findall(r"# JAX (.*): (.*)\n# +needs (.*\n(?:#  .*\n)*)", text)
    ((wheel, components),) = (rest for jax, *rest in paragraphs if version in jax.split(", "))
    return wheel, " ".join(components.replace("#", "").split())


@pytest.mark.parametrize(
    "kind, components",
    [
        ("plugin", "hip hipblas hipsolver hipsparse miopen-hip rocsolver"),
        ("pjrt", "hip hipblaslt hipfft miopen-hip rccl rocblas rocm-smi-lib rocprofiler-sdk"),
    ],
)
def test_it_names_the_wheel_the_rocm_and_the_components_of_0_10_2(kind, components):
    wheel = f"jax_rocm7_{kind}, for ROCm 7.2 to 7.x"
    assert said_of("0.10.2", recipe(kind).read_text()) == (wheel, components)


def test_a_new_release_joins_the_comment_and_changes_no_code():
    rows = tables.release("0.99.0", built_on="7.20", links=["librccl.so.1"])
    grown = merge_tables({"ours": load_table(), "new": Table(map(Release, rows))})
    text = recipe_comments.render(grown)[recipe("pjrt")]
    assert said_of("0.99.0", text) == ("jax_rocm7_pjrt, for ROCm 7.20 to 7.x", "hip rccl")

    def code(text):
        return re.sub(r"(?m)^#.*\n", "", text)

    assert code(text) == code(recipe("pjrt").read_text())
