"""Which of JAX's wheels go with each other. jaxlib runs a plugin of any release without a word.

A wheel here is anything with a `name`, a `project` and a `version`. A fault comes with its cure.
"""

import re
from typing import Any, Callable, List, Sequence

from .errors import Fault
from .projects import TITLES
from .versions import Numbers, numbers


def _release(wheel: Any) -> Numbers:
    return numbers(str(wheel.version))


def _built_for(wheel: Any) -> Numbers:
    """The ROCm in a version such as 0.9.1+rocm7.13.0, if there is one."""
    match = re.search(r"\+rocm(.*)", str(wheel.version))
    return numbers(match.group(1)) if match else ()


def same_build(one: Any, other: Any) -> bool:
    """Whether two wheels were built for one ROCm, as far as their versions say."""
    return all(a == b for a, b in zip(_built_for(one), _built_for(other)))


def _other_releases(wheels: Sequence[Any], accepts: Callable[[Any, Any], bool]) -> List[Fault]:
    by_kind = {wheel.project.kind: wheel for wheel in wheels}
    jax, jaxlib = by_kind.get("jax"), by_kind.get("jaxlib")
    # Plugins and pjrts are of jaxlib's release, or without one at least of each other's.
    model = jaxlib or by_kind.get("pjrt")
    for_gpus = [wheel for wheel in wheels if wheel.project.gpu]
    pairs = [(wheel, model) for wheel in for_gpus if model and _release(wheel) != _release(model)]
    if jax and jaxlib:
        # AMD tests each plugin with the jax of the same release only.
        if any(wheel.project.gpu == "rocm" for wheel in for_gpus):
            fits = _release(jaxlib) == _release(jax)
        else:
            fits = _release(jaxlib) <= _release(jax) and accepts(jax, jaxlib)
        if not fits:
            pairs.append((jax, jaxlib))
    cure = "install the wheels of one JAX release"
    return [(f"{one} does not go with {other}", cure) for one, other in pairs]


def _other_builds(wheels: Sequence[Any], title: str) -> List[Fault]:
    """Find the clashes among the plugins and pjrts of one vendor."""
    if len({wheel.project.major for wheel in wheels}) > 1:
        fault = f"two {title} plugins at once: {', '.join(map(str, wheels))}"
        effect = "JAX takes the runtime of one and the kernels of the other"
        cure = f"uninstall the plugin and pjrt that are not for your {title}"
        return [(f"{fault}\n{effect}", cure)]
    if len(wheels) == 2 and not same_build(*wheels):
        fault = f"{wheels[0]} and {wheels[1]} were built for different {title} releases"
        return [(fault, "install the plugin and the pjrt of one build")]
    return []


def clashes(wheels: Sequence[Any], accepts: Callable[[Any, Any], bool]) -> List[Fault]:
    """What does not go together. `accepts(jax, jaxlib)` says whether that jaxlib is new enough."""
    faults = []
    for gpu, title in TITLES.items():
        faults += _other_builds([wheel for wheel in wheels if wheel.project.gpu == gpu], title)
    return faults + _other_releases(wheels, accepts)


def halves(wheels: Sequence[Any]) -> List[Fault]:
    """Each plugin without its pjrt, and each pjrt without its plugin."""
    names = {wheel.name for wheel in wheels}
    lacks = {
        "plugin": ("pjrt", "JAX runs on the CPU or not at all"),
        "pjrt": ("plugin", "JAX has no solver kernels"),
    }
    faults = []
    for wheel in wheels:
        if wheel.project.kind in lacks:
            kind, effect = lacks[wheel.project.kind]
            other = wheel.name.replace(wheel.project.kind, kind)
            if other not in names:
                cure = f"install {other} of that release"
                faults.append((f"{wheel} has no {other}, so {effect}", cure))
    return faults
