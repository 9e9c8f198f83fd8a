"""Which of a release's wheels goes with a Python, a platform and a glibc."""

import functools
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging import tags
from packaging.utils import parse_wheel_filename

from spack_jax.resolve.verdicts import Judge
from spack_repo.jax_rocm.common import versions
from spack_repo.jax_rocm.rules.site import Site
from spack_repo.jax_rocm.table.entries import Release
from spack_repo.jax_rocm.table.model import Table
from support import tables

PYTHONS = [f"3.{minor}" for minor in range(9, 16)] + ["3.13t", "3.14t"]
MACHINES = {
    "linux-x86_64": ["manylinux_2_27_x86_64", "manylinux2014_x86_64"],
    "linux-aarch64": ["manylinux_2_28_aarch64"],
    "darwin-aarch64": list(tags.mac_platforms((15, 0), "arm64")),
    "darwin-x86_64": list(tags.mac_platforms((15, 0), "x86_64")),
    "windows-x86_64": ["win_amd64"],
}
PLATFORM_TAGS = [
    "manylinux2014_x86_64.manylinux_2_17_x86_64",
    "manylinux_2_28_aarch64",
    "macosx_11_0_arm64",
    "macosx_10_9_universal2",
    "win_amd64",
]
TAGS = [
    tables.tag(*pair) for pair in itertools.product([*PYTHONS, "3.6:", "3.12:"], PLATFORM_TAGS)
]
TAGS += ["py3-none-any", "py2.py3-none-manylinux_2_27_x86_64"]


@functools.cache
def accepted(python, machine):
    """The tags that pip takes there, the best first."""
    number, abi = versions.numbers(python), "cp" + python.replace(".", "")
    return [
        *tags.cpython_tags(number, [abi], MACHINES[machine]),
        *tags.compatible_tags(number, platforms=MACHINES[machine]),
    ]


@given(st.lists(st.sampled_from(TAGS), min_size=1, max_size=12, unique=True))
def test_the_table_picks_the_wheel_that_pip_would(chosen):
    release = Release(tables.entry("quick", "1.0", chosen))
    files = {tag: file for file in release.files for tag in parse_wheel_filename(file.name)[3]}
    for python, machine in itertools.product(PYTHONS, MACHINES):
        best = next((files[tag] for tag in accepted(python, machine) if tag in files), None)
        assert release.wheel(python, machine) == best


@pytest.mark.parametrize(
    "tag, oldest, too_old",
    [
        ("manylinux_2_28_x86_64", "2.28", "2.27"),
        ("manylinux_2_24_x86_64.manylinux_2_28_x86_64", "2.24", "2.23"),
        ("manylinux2014_x86_64", "2.17", "2.12"),
    ],
)
def test_a_wheel_is_not_offered_below_its_glibc(tag, oldest, too_old):
    entries = [tables.entry("jax", "1.0.0"), tables.entry("jaxlib", "1.0.0", [f"py3-none-{tag}"])]
    known = Table(map(Release, entries))

    def reason(glibc):
        return Judge(known, Site("3.12", "linux-x86_64", glibc=glibc)).verdict("1.0.0").reason

    assert reason(oldest) == reason("") == ""
    assert reason(too_old).startswith(f"jaxlib 1.0.0 needs glibc {oldest} or newer")
