"""AMD's TransformerEngine: the names of its parts, and the releases that AMD has paired."""

import re
from typing import Dict, NamedTuple, Optional, Tuple

from ..common.projects import Project, normalize
from ..common.wheel_names import name_number

PROJECT = Project("transformer-engine-rocm")

#: A source build makes one distribution. AMD publishes a core wheel, and an extension as source.
WHOLE, EXTENSION = "transformer_engine", "transformer_engine_rocm_jax"
_CORE = re.compile(r"transformer_engine_rocm([0-9]*)")

#: The package loads this first, and the extension takes its symbols from it without linking it.
CORE_LIBRARY = "libtransformer_engine.so"

GPUS = ("gfx942", "gfx950")

FILES = "https://rocm.frameworks-devreleases.amd.com/whl-multi-arch-staging"


def core_name(rocm: str) -> str:
    return f"{WHOLE}_rocm{name_number('rocm', rocm)}"


def core_major(name: str) -> Optional[int]:
    """The ROCm major in a core's name. Up to ROCm 7.1 there was none."""
    match = _CORE.fullmatch(normalize(name))
    return int(match.group(1)) if match and match.group(1) else None


def is_part(name: str) -> bool:
    return normalize(name) in (WHOLE, EXTENSION) or bool(_CORE.fullmatch(normalize(name)))


class Published(NamedTuple):
    """AMD's two files. Their checksums are quoted from AMD's Primus; no download has met them."""

    #: What follows the `+` of their version.
    label: str
    python: str
    #: The oldest that the core loads on, which is later than its tag says.
    glibc: str
    core_sha256: str
    extension_sha256: str


class Pairing(NamedTuple):
    version: str
    #: What AMD has shipped or tested it with: one JAX, and some series of ROCm.
    jax: str
    rocm: Tuple[str, ...]
    #: It has one of these two.
    published: Optional[Published] = None
    commit: str = ""

    def files(self) -> Dict[str, Tuple[str, str]]:
        """The URL and the checksum of the `core` and of the `extension`."""
        assert self.published
        label, python, _, core_sha256, extension_sha256 = self.published

        def url(name: str, ending: str) -> str:
            return f"{FILES}/{name.replace('_', '-')}/{name}-{self.version}%2B{label}{ending}"

        tag = "cp" + python.replace(".", "")
        core = url(core_name(self.rocm[0]), f"-{tag}-{tag}-manylinux_2_28_x86_64.whl")
        return {
            "core": (core, core_sha256),
            "extension": (url(EXTENSION, ".tar.gz"), extension_sha256),
        }


#: Newest first. AMD has shipped others, of which no checksum or whole commit is known.
RELEASES = (
    Pairing(
        "2.18.0.dev0",
        jax="0.11.1",
        rocm=("10.1", "10.2"),
        commit="03afd8f813300417ee1a41a4471d89be71c88f2d",
    ),
    Pairing(
        "2.17.0",
        jax="0.11.0",
        rocm=("7.14",),
        published=Published(
            label="rocm7.14.0.50a84ad",
            python="3.12",
            glibc="2.38",
            core_sha256="1104fa964c91280235a6e9330a2f9ee6ed78e733be4efa14c23150f8c7c53b07",
            extension_sha256="322c1b6d3fbca7a4be26fc8f5b8473449c77a747a62893fcc5ce62fbd10f85b8",
        ),
    ),
)
