import io
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import jaxtyping

from ..problem import X, require_close, squared_error, train


def _train(model: Any, predict: Any) -> str:
    def loss(model: Any) -> Any:
        return squared_error(jax.vmap(lambda x: predict(model, x))(X))

    def update(model: Any) -> Any:
        value, gradient = eqx.filter_value_and_grad(loss)(model)
        return value, eqx.apply_updates(model, jax.tree.map(lambda g: -0.1 * g, gradient))

    compiled = eqx.filter_jit(update)

    def step() -> Any:
        nonlocal model
        value, model = compiled(model)
        return value

    return train(step)


def _network(seed: int) -> Any:
    return eqx.nn.MLP(2, 1, width_size=8, depth=1, key=jax.random.key(seed))


def first_step() -> str:
    return _train(_network(seed=0), lambda model, x: model(x))


def _recur(cell: Any, sequence: Any) -> Any:
    state, _ = jax.lax.scan(lambda h, x: (cell(x, h), None), jnp.zeros(4), sequence[:, None])
    return state.sum(keepdims=True)


def the_rest() -> None:
    _train(eqx.nn.GRUCell(1, 4, key=jax.random.key(0)), _recur)

    model, saved = _network(seed=0), io.BytesIO()
    eqx.tree_serialise_leaves(saved, model)
    saved.seek(0)
    require_close(eqx.tree_deserialise_leaves(saved, _network(seed=1))(X[0]), model(X[0]))

    shapes = [jaxtyping.Float[jaxtyping.Array, shape] for shape in ("rows 2", "rows 3")]
    if [isinstance(jnp.asarray(X), shape) for shape in shapes] != [True, False]:
        raise AssertionError("jaxtyping misreads an array's shape")
