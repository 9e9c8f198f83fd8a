from typing import Any

import jax
import jax.numpy as jnp
import lineax as lx
import numpy as np

from ..problem import require_close

_MATRIX, _RIGHT = np.array([[4, 1], [1, 3]], np.float32), np.array([1, 2], np.float32)


def _solve(right: Any, solver: Any) -> Any:
    operator = lx.MatrixLinearOperator(jnp.asarray(_MATRIX), lx.positive_semidefinite_tag)
    return lx.linear_solve(operator, right, solver).value


def first_step() -> str:
    require_close(_solve(jnp.asarray(_RIGHT), lx.LU()), np.linalg.solve(_MATRIX, _RIGHT))
    return "solved a linear system"


def the_rest() -> None:
    jacobian = jax.jacrev(lambda right: _solve(right, lx.CG(rtol=1e-6, atol=1e-6)))
    require_close(jacobian(jnp.asarray(_RIGHT)), np.linalg.inv(_MATRIX))
