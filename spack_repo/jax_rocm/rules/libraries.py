"""Which JAX a library goes with. None states a ceiling, so its trials decide."""

from typing import Iterable, List

from ..common.projects import canonical
from ..common.ranges import range_text, within
from ..common.requirements import extras_in, without_extras
from ..common.versions import base, sort_key
from ..table.entries import Release, Requirement
from ..table.model import Table
from ..trials import trial_names

#: The trials run on the two JAX releases that have ROCm 6 wheels, and on all from 0.6.0.
_JAX_OF_ROCM_6, _NEWER_JAX = "0.4.35,0.5.0", "0.6.0:"

#: The table has these for ROCm 6 alone. A failure on a newer JAX would make `specifier` rule out
#: all the releases between them and the next one in the table, which nobody has tried.
_FOR_ROCM_6 = {
    "equinox 0.11.10",
    "flax 0.10.3",
    "optax 0.2.5",
    "orbax_checkpoint 0.11.5",
    "orbax_checkpoint 0.11.23",
}

#: mpi4jax uses JAX's private modules, and states no ceiling. Raise this one after
#: test_mpi4jax_on_two_ranks has passed on a newer JAX.
JAX_OF_MPI4JAX = "0.6:0.12.2"


def jax_to_try(library: Release) -> str:
    """Give the range of JAX releases on which a library's trial is run."""
    return _JAX_OF_ROCM_6 if str(library) in _FOR_ROCM_6 else f"{_JAX_OF_ROCM_6},{_NEWER_JAX}"


def has_trial(name: str) -> bool:
    """`name` may be spelled as in a wheel or as on the index."""
    return name.replace("-", "_") in trial_names()


def stated_fault(library: Release, jax: str) -> str:
    """What the library's own metadata has against a JAX, as the end of a sentence."""
    allowed = library.range_of("jax")
    return "" if within(jax, allowed) else f"needs JAX {range_text(allowed)}"


def trial_fault(table: Table, library: Release, jax: str) -> str:
    """Say what the library's trial has against a JAX, as the end of a sentence."""
    trial = table.trial(library)
    if not has_trial(library.name) or base(jax) in trial.passed:
        return ""
    if base(jax) in trial.failed:
        return f"fails on this JAX ({trial.failed[base(jax)]})"
    return "has not been tried on this JAX"


def needs_of(releases: Iterable[Release], python: str) -> List[Requirement]:
    """All that some releases require, with what the extras that they ask of each other do."""
    by_name = {canonical(release.name): release for release in releases}
    needs = [need for release in by_name.values() for need in release.requires]
    for need in needs:  # grows as it goes
        other = by_name.get(without_extras(need.name))
        if other and within(python, need.python):
            more = (each for extra in extras_in(need.name) for each in other.extras.get(extra, []))
            needs += [each for each in more if each not in needs]
    return [need for need in needs if within(python, need.python)]


def specifier(passed: List[str], failed: List[str]) -> str:
    """Old releases are ruled out only where one is known to fail. Users' packages pin them."""
    if not passed:
        return ",".join(f"!={version}" for version in failed)
    oldest, newest = passed[0], passed[-1]
    bounds = [f">={oldest}"] if failed and sort_key(failed[0]) < sort_key(oldest) else []
    bounds += [f"!={v}" for v in failed if sort_key(oldest) < sort_key(v) < sort_key(newest)]
    return ",".join([*bounds, f"<={newest}"])


def tried_bounds(table: Table, jax: str) -> List[str]:
    """What the trials on a JAX allow, as pip's constraints. It takes no local versions there."""
    lines = []
    for name, releases in table.libraries().items():
        trials = [table.trial(release) for release in releases if "+" not in release.version]
        passed = [trial.version for trial in trials if base(jax) in trial.passed]
        failed = [trial.version for trial in trials if base(jax) in trial.failed]
        if passed or failed:
            lines.append(name + specifier(passed, failed))
    return lines
