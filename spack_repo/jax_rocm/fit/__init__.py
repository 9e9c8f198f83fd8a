"""Which sites a wheel or a source tree suits.

Each rule gives its answer as `Limit`s. The recipes turn those into conflicts, and the commands
hold them against a `Site`, so both refuse the same things for the same reasons.
"""

from ._gpus import GENERIC_TARGETS, GPU_FLOORS, runs_on
from ._needs import accepts_jaxlib, caps, linker_variables, needed_packages, uses_external_linker
from ._pythons import OLDEST_PYTHON
from ._toolkits import built_on
from ._trees import AMD_TREE, source_cuda, source_rocm, source_toolkit

__all__ = [
    "AMD_TREE",
    "GENERIC_TARGETS",
    "GPU_FLOORS",
    "OLDEST_PYTHON",
    "accepts_jaxlib",
    "built_on",
    "caps",
    "linker_variables",
    "needed_packages",
    "runs_on",
    "source_cuda",
    "source_rocm",
    "source_toolkit",
    "uses_external_linker",
]
