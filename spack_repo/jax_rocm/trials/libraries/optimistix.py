from typing import Any

import jax
import jax.numpy as jnp
import optimistix as optx

from ..problem import require_close


def first_step() -> str:
    solver = optx.BFGS(rtol=1e-5, atol=1e-5)
    found = optx.minimise(lambda y, _: ((y - 3) ** 2).sum(), solver, jnp.zeros(2))
    require_close(found.value, 3.0)
    return "found a minimum"


def the_rest() -> None:
    def square_root(square: Any) -> Any:
        solver = optx.Newton(rtol=1e-6, atol=1e-6)
        return optx.root_find(lambda y, a: y * y - a, solver, jnp.array(1.0), square).value

    require_close(jax.value_and_grad(square_root)(jnp.array(4.0)), (2.0, 0.25))
