"""The version arithmetic, with `packaging` as the judge."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from spack_repo.jax_rocm import versions

small = st.integers(0, 3)
triples = st.tuples(st.integers(1, 3), small, small).map(versions.dotted)
full = st.builds(
    lambda *parts: "".join(parts),
    triples,
    st.sampled_from(["", "a1", "b2", "rc1"]),
    st.sampled_from(["", ".post0", ".post2"]),
    st.sampled_from(["", ".dev0", ".dev5"]),
    st.sampled_from(["", "+rocm7.2", "+rocm7.15", "+1"]),
)


@given(full, full)
def test_order(a, b):
    assert (versions.sort_key(a) < versions.sort_key(b)) == (Version(a) < Version(b))


@given(
    st.lists(
        st.tuples(st.sampled_from([">=", "<", "<=", ">", "==", "!=", "~="]), triples), max_size=3
    ),
    triples,
)
def test_a_specifier_becomes_the_same_range(clauses, version):
    specifier = ",".join(map("".join, clauses))
    ranges = versions.specifier_range(specifier)
    assert bool(ranges and versions.within(version, ranges)) == (
        version in SpecifierSet(specifier)
    )


@given(st.sets(triples, min_size=1), triples)
def test_outside_is_the_complement(inside, version):
    assert versions.within(version, versions.outside(inside)) == (version not in inside)


@pytest.mark.parametrize(
    "pythons, text",
    [(["3.12"], "3.12"), (["3.9", "3.10", "3.12", "3.13t"], "3.9-3.10, 3.12, 3.13t")],
)
def test_python_list(pythons, text):
    assert versions.python_list(pythons) == text
