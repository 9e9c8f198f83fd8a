"""A reason why a wheel or a source tree does not suit some sites, as data."""

import enum
from typing import NamedTuple, Optional

from ..common.ranges import within
from .site import Site


class Kind(enum.Enum):
    """What a limit is about."""

    TOOLKIT = enum.auto()
    #: A ROCm that has the wheel's libraries, but is older than the one that it was built on.
    BUILT_ON = enum.auto()
    PLATFORM = enum.auto()
    #: A Python that has no wheel, or no lock file in the tree.
    PYTHON = enum.auto()
    #: A Python that the release's own metadata rules out.
    REQUIRES_PYTHON = enum.auto()
    GLIBC = enum.auto()
    GPU = enum.auto()
    #: A library or program that the site lacks.
    MISSING = enum.auto()
    PINNED_XLA = enum.auto()


class Bound(NamedTuple):
    """The sites that a limit shuts out: those that match every field that is set."""

    #: Ranges of versions. The toolkit is ROCm or CUDA.
    toolkit: str = ""
    python: str = ""
    glibc: str = ""
    free_threaded: Optional[bool] = None
    platform: str = ""
    #: One of the site's GPUs.
    gpu: str = ""
    #: A library or program that the site lacks.
    missing: str = ""
    unless_older_rocm: bool = False

    def covers(self, site: Site) -> bool:
        toolkit = site.rocm or site.cuda
        return (
            _matches(toolkit.version if toolkit else "", self.toolkit)
            and _matches(site.python, self.python)
            and _matches(site.glibc, self.glibc)
            and self.free_threaded in (None, site.python.endswith("t"))
            and self.platform in ("", site.platform)
            and self.gpu in ("", *site.gpus)
            and (not self.missing or self.missing in (site.missing or ()))
            and not (self.unless_older_rocm and site.older_rocm)
        )


def _matches(version: str, ranges: str) -> bool:
    if not ranges:
        return True
    return bool(version) and within(version, ranges)


class Limit(NamedTuple):
    kind: Kind
    bound: Bound
    #: These make a sentence: "jaxlib 0.12.0", "needs glibc 2.27 or newer", "use a newer system".
    subject: str
    cause: str
    cure: str = ""

    @property
    def fault(self) -> str:
        return f"{self.subject} {self.cause}"

    def __str__(self) -> str:
        return f"{self.fault}; {self.cure}" if self.cure else self.fault
