"""What the rules know of a machine."""

from typing import AbstractSet, FrozenSet, Mapping, NamedTuple, Optional, Sequence

from ..toolkit.model import Toolkit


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
    #: The names that some wheel opens at run time, and that no file has to the letter.
    unopenable: FrozenSet[str] = frozenset()
    #: The same, for what ROCm's own libraries open.
    bare_names: Sequence[str] = ()
    #: The GPUs that ROCm's own libraries have kernels for, by Spack package.
    kernels: Mapping[str, AbstractSet[str]] = {}
