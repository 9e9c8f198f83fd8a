"""The files that put the guard into a plugin or a pjrt."""

import re
from pathlib import Path

from ..common.versions import base
from ..guard import PREFIX
from .archive import Wheel

_SOURCE = Path(__file__).parents[1]

#: The guard, and all that it imports. A prefix must work once this repository is gone.
CARRIED = [
    *(f"guard/{name}.py" for name in ("causes", "hardware", "hooks", "job", "soundness")),
    *(f"common/{name}.py" for name in ("clashes", "errors", "installed", "projects", "receipt")),
    *(f"common/{name}.py" for name in ("lists", "versions")),
    *(f"toolkit/{name}.py" for name in ("changes", "components", "folders", "model")),
    "toolkit/version_files.py",
]

_ENTRY = '''"""Added by spack-jax-rocm, so that no job lands on the CPU unnoticed."""

import importlib
import sys

# A process has one guard: that of the copy which JAX comes to first.
_names = [name for name in list(sys.modules) if name.startswith("jax_plugins.guard_of_")]
_names = [name for name in _names if name.endswith("guard.hooks")]
_hooks = importlib.import_module(_names[0] if _names else f"{__name__}.guard.hooks")
guarded, initialize = _hooks.guarded, _hooks.initialize
'''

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


def new_files(wheel: Wheel) -> dict[str, str]:
    """Both wheels have a copy, so that one is left to speak if the other wheel goes."""
    texts = {name: (_SOURCE / name).read_text("utf-8") for name in CARRIED}
    texts.update({f"{name.partition('/')[0]}/__init__.py": "" for name in CARRIED})
    texts["__init__.py"] = _ENTRY
    return {f"jax_plugins/{PREFIX}{wheel.name}/{name}": text for name, text in texts.items()}


def hook(wheel: Wheel) -> tuple[str, str]:
    """Return a pattern for the wheel's own package, and the code that goes at its end."""
    if wheel.project.kind == "plugin":
        release = re.escape(base(str(wheel.version))) + r"(?!\.?[0-9])"
        return wheel.name, _PLUGIN_HOOK.format(release=release, wheel=wheel)
    package = PREFIX + wheel.name
    return "jax_plugins/xla_*", _PJRT_HOOK.format(package=package, gpu=wheel.project.gpu)
