"""What the rules know of a machine. The recipes have no use for it, so it may need Python 3.9."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field

from ..layout import Toolkit


@dataclass(frozen=True)
class Site:
    """What is left empty is unknown, and counts against no wheel."""

    #: Such as `3.12`, or `3.14t` for a free-threaded build.
    python: str
    #: Such as `linux-x86_64`.
    platform: str
    #: With no roots, only its version is judged. None asks for the CPU.
    rocm: Toolkit | None = None
    gpus: Sequence[str] = ()
    older_rocm: bool = False
    cuda: Toolkit | None = None
    glibc: str = ""
    #: The libraries and programs that wheels ask for and that it lacks. None before a search.
    missing: frozenset[str] | None = None
    #: The names that some wheel opens at run time, and that no file has to the letter.
    unopenable: frozenset[str] = frozenset()
    #: The same, for what ROCm's own libraries open.
    bare_names: Sequence[str] = ()
    #: The GPUs that ROCm's own libraries have kernels for, by Spack package.
    kernels: Mapping[str, Set[str]] = field(default_factory=dict, hash=False)
