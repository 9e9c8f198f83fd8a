"""Which of JAX's wheels go with each other. jaxlib runs a plugin of any release without a word."""

from typing import Any, Callable, List, Sequence, Tuple

from ..versions import Numbers, numbers


def _release(wheel: Any) -> Numbers:
    return numbers(str(wheel.version))


def clashes(wheels: Sequence[Any], accepts: Callable[[Any, Any], bool]) -> List[Tuple[str, str]]:
    """The fault and the cure for each pair that does not go together.

    A wheel is anything with a `project` and a `version`. `accepts(jax, jaxlib)` says whether that
    jaxlib is new enough.
    """
    by_kind = {wheel.project.kind: wheel for wheel in wheels}
    jax, jaxlib = by_kind.get("jax"), by_kind.get("jaxlib")
    # Plugins and pjrts are of jaxlib's release, or without one at least of each other's.
    model = jaxlib or by_kind.get("pjrt")
    for_gpus = [wheel for wheel in wheels if wheel.project.gpu]
    pairs = [(wheel, model) for wheel in for_gpus if model and _release(wheel) != _release(model)]
    if jax and jaxlib and (_release(jaxlib) > _release(jax) or not accepts(jax, jaxlib)):
        pairs.append((jax, jaxlib))
    cure = "install the wheels of one JAX release"
    return [(f"{one} does not go with {other}", cure) for one, other in pairs]
