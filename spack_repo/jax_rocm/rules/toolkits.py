"""Which releases of ROCm or CUDA a wheel suits."""

from typing import Iterator, List, Sequence, Tuple

from ..common.projects import TITLES
from ..common.ranges import after, before, outside, within
from ..common.versions import numbers, series, sort_key
from ..table.entries import Release
from ..table.model import Table
from .limit import Bound, Kind, Limit

#: Sonames that only some releases of a ROCm major have, by prefix. A major not listed has them.
_SHIPPED_WITH = {
    "libamd_comgr.so.2": {6: ":6.3"},
    "libamd_smi.so.26": {7: "7.2:"},
    "libhipfftw.so": {7: "7.1:"},
    "libhipsolver_fortran.so": {7: ":7.2"},
    "librocm_sysdeps_": {7: "7.9:"},
    "librocprofiler-sdk-attach.so": {7: "7.1:"},
}


def built_on(table: Table, release: Release) -> str:
    """The ROCm series that a wheel was built on.

    A wheel that does not say is taken to be as demanding as the next one of its name that does,
    so that it is never offered too early. Failing that, the last one before it stands in.
    """
    if release.built_on:
        return series(release.built_on)
    of_name = table.named(release.name)
    stating = [each for each in of_name if each.built_on and "+" not in each.version]
    if not stating:
        return f"{release.project.major}.0"
    later = (each for each in stating if sort_key(each.version) >= sort_key(release.version))
    return series(next(later, stating[-1]).built_on or "")


def major_limit(releases: Sequence[Release], subject: str) -> Limit:
    """The majors that none of these wheels is named for."""
    majors = [str(major) for major in sorted({release.project.major for release in releases})]
    cause = f"has wheels for {TITLES[releases[0].project.gpu]} {' and '.join(majors)} only"
    return Limit(Kind.TOOLKIT, Bound(toolkit=outside(majors)), subject, cause)


def _passing_libraries(release: Release, rocm: str) -> Iterator[Tuple[str, str]]:
    """What a wheel links that its ROCm has and others of that major lack, and who has it."""
    for prefix, shipped in _SHIPPED_WITH.items():
        soname = next((name for name in release.links if name.startswith(prefix)), None)
        releases = shipped.get(release.project.major)
        if soname and releases and within(rocm, releases):
            yield soname, releases


def _rocm_limits(table: Table, release: Release) -> List[Limit]:
    wheel, major, rocm = str(release), release.project.major, built_on(table, release)
    limits = []
    # The first ROCm that has all of the wheel's libraries, and the library that came last.
    oldest, latest_library = f"{major}.0", None
    for soname, releases in _passing_libraries(release, rocm):
        first, _, last = releases.partition(":")
        if last:
            bound = Bound(toolkit=f"{after(last)}:{major}")
            cause = f"needs ROCm {last} or older: it links {soname}"
            limits.append(Limit(Kind.TOOLKIT, bound, wheel, cause))
        elif numbers(first) >= numbers(oldest):
            oldest, latest_library = first, soname
    if latest_library:
        bound = Bound(toolkit=f"{major}:{before(oldest)}")
        cause = f"needs ROCm {rocm} or newer: it links {latest_library}"
        limits.append(Limit(Kind.TOOLKIT, bound, wheel, cause))
    if numbers(oldest) < numbers(rocm):
        bound = Bound(toolkit=f"{oldest}:{before(rocm)}", unless_older_rocm=True)
        how = "was built on" if release.built_on else "is taken to be built on"
        cure = "use that or newer, or try +older_rocm"
        limits.append(Limit(Kind.BUILT_ON, bound, wheel, f"{how} ROCm {rocm}", cure))
    return limits


def _cuda_limits(release: Release) -> List[Limit]:
    major, floor = release.project.major, release.range_of("cuda").partition(":")[0]
    if numbers(floor) <= (major,):
        return []
    bound = Bound(toolkit=f"{major}:{before(floor)}")
    return [Limit(Kind.TOOLKIT, bound, str(release), f"needs CUDA {floor} or newer")]


def toolkit_limits(table: Table, release: Release) -> List[Limit]:
    """The releases of a wheel's own major that it does not suit."""
    if release.project.gpu == "rocm":
        return _rocm_limits(table, release)
    return _cuda_limits(release) if release.project.gpu else []
