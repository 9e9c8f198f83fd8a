"""The version arithmetic, with `packaging` as the judge."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from spack_jax.release import wheel_metadata
from spack_repo.jax_rocm.common import versions
from spack_repo.jax_rocm.common.ranges import outside, python_list, specifier_range, within
from spack_repo.jax_rocm.table.entries import Release
from support import tables


def dotted(least, most):
    parts = st.lists(st.integers(0, 2), min_size=least, max_size=most).filter(any)
    return parts.map(versions.dotted)


full = st.builds(
    lambda *parts: "".join(parts),
    dotted(1, 4),
    st.sampled_from(["", "a1", "b2", "rc1"]),
    st.sampled_from(["", ".post0", ".post2"]),
    st.sampled_from(["", ".dev0", ".dev5"]),
    st.sampled_from(["", "+rocm7.2", "+rocm7.15", "+1"]),
)


@given(full, full)
def test_order(a, b):
    assert (versions.sort_key(a) < versions.sort_key(b)) == (Version(a) < Version(b))
    padded = a.replace(versions.base(a), versions.base(a) + ".0", 1)
    assert versions.sort_key(padded) == versions.sort_key(a)


clauses = st.one_of(
    st.builds("{}{}".format, st.sampled_from([">=", "<", "<=", ">", "==", "!="]), dotted(1, 3)),
    st.builds("{}{}.*".format, st.sampled_from(["==", "!="]), dotted(1, 3)),
    st.builds("~={}".format, dotted(2, 3)),
)
EVERY_VERSION = [
    versions.dotted(parts)
    for size in (1, 2, 3)
    for parts in itertools.product(range(4), repeat=size)
]


def members(ranges):
    return [version for version in EVERY_VERSION if ranges and within(version, ranges)]


@given(st.lists(clauses, max_size=3).map(",".join))
def test_a_specifier_becomes_the_same_range(specifier):
    expected = list(SpecifierSet(specifier).filter(EVERY_VERSION))
    assert members(specifier_range(specifier)) == expected


@given(st.lists(clauses, max_size=3).map(",".join))
def test_a_specifier_means_the_same_after_a_stay_in_the_table(specifier):
    requires = [["numpy", wheel_metadata.bounds(SpecifierSet(specifier))]]
    stored = Release(tables.entry("jax", "1.0", requires=requires)).range_of("numpy")
    assert members(stored) == list(SpecifierSet(specifier).filter(EVERY_VERSION))


def test_a_fourth_number_is_a_rebuild():
    assert within("0.9.0.1", specifier_range("<=0.9.0"))
    assert not within("9.12.0.45", specifier_range(">=9.12.0.46"))


@given(st.sets(dotted(1, 4), min_size=1), dotted(4, 4))
def test_outside_is_the_complement(inside, version):
    is_inside = any(f"{version}.".startswith(f"{each}.") for each in inside)
    assert within(version, outside(inside)) == (not is_inside)


@pytest.mark.parametrize(
    "pythons, text",
    [(["3.12"], "3.12"), (["3.9", "3.10", "3.12", "3.13t"], "3.9-3.10, 3.12, 3.13t")],
)
def test_python_list(pythons, text):
    assert python_list(pythons) == text
