"""What the rules know of a machine."""

from typing import FrozenSet, NamedTuple, Optional, Sequence

from ..layout import Toolkit


class Site(NamedTuple):
    """What is left empty is unknown, and counts against no wheel."""

    #: Such as `3.12`, or `3.14t` for a free-threaded build.
    python: str
    #: Such as `linux-x86_64`.
    platform: str
    #: With no roots, only its version is judged. None asks for the CPU.
    rocm: Optional[Toolkit] = None
    gpus: Sequence[str] = ()
    older_rocm: bool = False
    cuda: Optional[Toolkit] = None
    glibc: str = ""
    #: The libraries and programs that wheels ask for and that it lacks. None before a search.
    missing: Optional[FrozenSet[str]] = None
