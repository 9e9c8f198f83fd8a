"""The files that put the guard into a plugin or a pjrt."""

import re

from ..common.versions import base
from ..common.wheel_names import pjrt_name
from ..guard import PREFIX, copies
from .archive import Wheel

_PJRT_HOOK = """

# Added by spack-jax-rocm, so that no job lands on the CPU unnoticed.
if "initialize" in globals():
    from jax_plugins.{package} import guarded as _guarded

    initialize = _guarded(initialize, {gpu!r})
"""

#: `import jax` loads the plugin's kernels long before the guard runs. Those of another release
#: can crash it with no word of why, but jaxlib goes on without them after an ImportError.
_PLUGIN_HOOK = """

# Added by spack-jax-rocm, so that the guard gets to name a jaxlib of another release.
import os as _os
import re as _re
import sys as _sys

_jaxlib = getattr(_sys.modules.get("jaxlib.version"), "__version__", None)
if _jaxlib and not _re.match({release!r}, _jaxlib):
    if not _re.search("rocm|cuda|gpu", _os.environ.get("JAX_PLATFORMS", "")):
        raise ImportError("{wheel} does not go with jaxlib " + _jaxlib)
"""

#: JAX reads this variable as it is imported, just after the plugin.
_ROCM_PLUGIN_HOOK = """
if _os.environ.get("JAX_PLATFORM_NAME", "").lower() == "cuda":  # from a script for NVIDIA
    _os.environ["JAX_PLATFORM_NAME"] = "gpu"
"""


def new_files(wheel: Wheel) -> dict[str, str]:
    """The plugin has a spare copy, so that one is left to speak if the pjrt goes."""
    if wheel.project.kind == "plugin":
        return copies.spare(wheel.name, pjrt_name(wheel.name), wheel.project.gpu)
    return {f"jax_plugins/{PREFIX}{wheel.name}.py": copies.one_file()}


def hook(wheel: Wheel) -> tuple[str, str]:
    """Return a pattern for the wheel's own package, and the code that goes at its end."""
    if wheel.project.kind == "plugin":
        release = re.escape(base(str(wheel.version))) + r"(?!\.?[0-9])"
        more = _ROCM_PLUGIN_HOOK if wheel.project.gpu == "rocm" else ""
        return wheel.name, _PLUGIN_HOOK.format(release=release, wheel=wheel) + more
    package = PREFIX + wheel.name
    return "jax_plugins/xla_*", _PJRT_HOOK.format(package=package, gpu=wheel.project.gpu)
