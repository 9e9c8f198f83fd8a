"""Which libraries go with which JAX, by the results of their trials."""

import pytest
from packaging.requirements import Requirement

from spack_jax import ROOT
from spack_jax.release import trying
from spack_jax.resolve.libraries import Stack, Unfit
from spack_repo.jax_rocm.common import versions
from spack_repo.jax_rocm.rules.libraries import has_trial, specifier, tried_bounds
from spack_repo.jax_rocm.rules.site import Site
from spack_repo.jax_rocm.table.entries import Trial
from spack_repo.jax_rocm.table.loading import OUR_TABLE, merge_tables, read_table
from spack_repo.jax_rocm.table.model import Table
from spack_repo.jax_rocm.trials import trial_names


@pytest.mark.parametrize(
    "passed, failed, bounds",
    [
        ("2 3", "", "<=3"),
        ("2 4", "1 3 5", ">=2,!=3,<=4"),
        ("", "1 2", "!=1,!=2"),
    ],
)
def test_the_bounds_for_pip(passed, failed, bounds):
    assert specifier(passed.split(), failed.split()) == bounds


def test_a_later_table_adds_to_a_trial_and_has_the_last_word():
    first = Table(trials=[Trial("flax", "1", ["0.9.0"], {"0.10.0": "Error"})])
    later = Table(trials=[Trial("flax", "1", ["0.10.0", "0.8.0"], {})])
    (merged,) = merge_tables({"first": first, "later": later}).trials
    assert merged == Trial("flax", "1", ["0.8.0", "0.9.0", "0.10.0"], {})


class TestTheRepositorysOwnResults:
    known = read_table(OUR_TABLE)
    names = [name for name in known.libraries() if has_trial(name)]

    def test_nothing_is_untried(self):
        assert not trying.untried(self.known)

    def test_each_trial_and_each_library_has_a_recipe(self):
        wanted = {*trial_names(), *(name.replace("-", "_") for name in self.known.libraries())}
        assert all((ROOT / f"packages/py_{name}/package.py").exists() for name in wanted)

    def test_every_library_goes_with_each_jax_that_has_a_rocm_wheel(self):
        """But where the metadata of Equinox, or of those above it, rules that JAX out."""
        jaxes = {versions.base(each.version) for each in self.known.select("plugin", "rocm")}
        lacking = set()
        for jax in jaxes:
            for name in self.names:
                try:
                    Stack(self.known, Site("3.12", "linux-x86_64"), jax).choose([name])
                except Unfit:
                    lacking.add(f"{name} {jax}")
        above = ("lineax", "optimistix", "diffrax")
        expected = {f"{name} {jax}" for name in above for jax in ("0.4.35", "0.7.1")}
        assert len(self.names) == 9
        assert lacking == {"equinox 0.7.1", *expected}

    @pytest.mark.parametrize(
        "name, works, fails",
        [("orbax-checkpoint", "0.11.23", "0.11.24"), ("flax", "0.10.3", "0.10.4")],
    )
    def test_pip_and_uv_stop_short_of_what_fails_on_rocm_6(self, name, works, fails):
        """The metadata of both releases allows JAX 0.5.0."""
        bounds = {
            each.name: each.specifier
            for each in map(Requirement, tried_bounds(self.known, "0.5.0"))
        }
        assert list(bounds[name].filter([works, fails])) == [works]
