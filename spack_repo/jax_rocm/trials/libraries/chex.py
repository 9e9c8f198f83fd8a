from typing import Any

import chex
import jax

from ..problem import X, Y, require_close


def first_step() -> str:
    def doubled(x: Any) -> Any:
        chex.assert_shape(x, (None, 2))
        return 2 * x

    compiled = jax.jit(chex.assert_max_traces(doubled, n=2))
    chex.assert_trees_all_close(compiled(X), 2 * X)
    try:
        compiled(Y)
    except AssertionError:
        return "caught a wrong shape in a jit"
    raise AssertionError("a wrong shape passed")


@chex.dataclass
class _Pair:
    x: Any
    y: Any


def the_rest() -> None:
    def total(pair: Any) -> Any:
        chex.assert_tree_all_finite(pair)
        return pair.x.sum() + pair.y.sum()

    pair: Any = _Pair
    checked = chex.chexify(jax.jit(total), async_check=False)
    require_close(checked(pair(x=X, y=Y)), X.sum() + Y.sum())
