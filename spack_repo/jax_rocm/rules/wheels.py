"""Does this wheel fit this site? Everything that says so, or refuses it, asks here."""

from typing import Iterable, List, Sequence, Tuple

from ..common.ranges import within
from ..table.entries import Release
from ..table.model import Table
from .gpus import driver_limits, kernel_limits, target_limits
from .limit import Kind, Limit
from .needs import missing_limits, opened_names
from .pythons import glibc_limits, stated_python_limits, wheel_gaps
from .site import Site
from .toolkits import major_limit, toolkit_limits

#: Which fault is told first. A wrong ROCm also explains the libraries that it lacks.
_PRECEDENCE = {Kind.TOOLKIT: -2, Kind.BUILT_ON: -1, Kind.MISSING: 1}


def wheel_limits(
    table: Table, release: Release, platforms: Iterable[str] = (), gpus: Iterable[str] = ()
) -> List[Limit]:
    """All that a release's wheels rule out, as far as these platforms and GPUs go."""
    limits = toolkit_limits(table, release)
    for platform in platforms:
        limits += wheel_gaps(release, platform)
    limits += stated_python_limits(release)
    limits += target_limits(str(release), release.targets, gpus)
    return limits + missing_limits(release)


def wheel_faults(table: Table, releases: Sequence[Release], site: Site) -> List[Limit]:
    """The limits that some wheels meet on a site, the most telling first."""
    limits = driver_limits()
    for release in releases:
        if release.project.gpu:
            limits.append(major_limit([release], str(release)))
        limits += wheel_limits(table, release, filter(None, [site.platform]), site.gpus)
        limits += glibc_limits(release, site.python, site.platform)
        if release.project.gpu == "rocm":
            limits += kernel_limits(release.version, site.kernels, site.gpus)
    faults = [limit for limit in limits if limit.bound.covers(site)]
    return sorted(faults, key=lambda limit: _PRECEDENCE.get(limit.kind, 0))


def cautions(releases: Sequence[Release], site: Site) -> List[Tuple[str, str]]:
    """What may go wrong with wheels that fit, unless a job's own variables cure it."""
    found: List[Tuple[str, str]] = []
    for release in releases:
        if (release.project.kind, release.project.gpu) == ("pjrt", "rocm"):
            lacking = [name for name in opened_names(release) if name in site.unopenable]
            for name in [*lacking, *site.bare_names]:
                fault = f"{name} is opened by that very name, and no file has it"
                found.append((fault, "install ROCm's development packages"))
    return found


def beyond_pjrt(table: Table, release: Release, limits: Iterable[Limit]) -> List[Limit]:
    """Drop those of a plugin's limits that its pjrt sets already, with a better reason."""
    pjrt = table.pjrt_of(release)
    if not pjrt:
        return list(limits)
    theirs = [limit.bound for limit in toolkit_limits(table, pjrt)]
    minors = [f"{release.project.major}.{minor}" for minor in range(100)]

    def is_set_already(limit: Limit) -> bool:
        bound = limit.bound
        if bound.gpu:
            return bool(target_limits(str(pjrt), pjrt.targets, [bound.gpu]))
        if not bound.toolkit or not theirs:
            return False
        ranges = [b.toolkit for b in theirs if bound.unless_older_rocm or not b.unless_older_rocm]
        refused = (minor for minor in minors if within(minor, bound.toolkit))
        return all(any(within(minor, each) for each in ranges) for minor in refused)

    return [limit for limit in limits if not is_set_already(limit)]
