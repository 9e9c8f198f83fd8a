from typing import Any

import jax
import jax.numpy as jnp
import optax

from ..problem import X, squared_error, train


def descend(optimizer: Any, loss: Any, parameters: Any) -> str:
    state = optimizer.init(parameters)

    def update(parameters: Any, state: Any) -> Any:
        value, gradient = jax.value_and_grad(loss)(parameters)
        changes, state = optimizer.update(gradient, state, parameters)
        return value, optax.apply_updates(parameters, changes), state

    compiled = jax.jit(update)

    def step() -> Any:
        nonlocal parameters, state
        value, parameters, state = compiled(parameters, state)
        return value

    return train(step)


def _fit_a_line(optimizer: Any) -> str:
    parameters = {"slope": jnp.zeros((2, 1)), "offset": jnp.zeros(1)}
    return descend(optimizer, lambda p: squared_error(X @ p["slope"] + p["offset"]), parameters)


def first_step() -> str:
    return _fit_a_line(optax.adam(0.05))


def the_rest() -> None:
    rate = optax.cosine_decay_schedule(0.1, decay_steps=20)
    clipped = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(rate))
    _fit_a_line(optax.MultiSteps(clipped, every_k_schedule=2))
