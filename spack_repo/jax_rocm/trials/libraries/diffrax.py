import math
from typing import Any

import diffrax
import jax

from ..problem import require_close


def _decayed(rate: Any, solver: Any) -> Any:
    """What is left of 1 after a unit of time."""
    term = diffrax.ODETerm(lambda t, y, rate: -rate * y)
    steps = diffrax.PIDController(rtol=1e-5, atol=1e-5)
    found = diffrax.diffeqsolve(term, solver, 0, 1, 0.1, 1.0, rate, stepsize_controller=steps)
    return found.ys[0]


def first_step() -> str:
    require_close(_decayed(2.0, diffrax.Tsit5()), math.exp(-2))
    return "solved a differential equation"


def the_rest() -> None:
    require_close(jax.grad(_decayed)(2.0, diffrax.Tsit5()), -math.exp(-2), tolerance=1e-3)
    # An implicit solver, which goes through Optimistix and Lineax.
    require_close(_decayed(2.0, diffrax.Kvaerno3()), math.exp(-2), tolerance=1e-3)
