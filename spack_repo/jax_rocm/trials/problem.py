"""The small problem that the trials solve, and how they judge an answer."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np

X = np.linspace(-1, 1, 32, dtype=np.float32).reshape(16, 2)
Y = X @ np.array([[2], [-1]], np.float32) + 0.5


def squared_error(predicted: Any) -> Any:
    return ((predicted - Y) ** 2).mean()


def train(step: Callable[[], Any]) -> str:
    """Take some steps, each of which returns its loss."""
    losses = [float(step()) for _ in range(10)]
    change = f"from {losses[0]:.3f} to {losses[-1]:.3f} in {len(losses)} training steps"
    if not losses[-1] < 0.9 * losses[0]:
        raise AssertionError(f"the loss went {change}")
    return f"the loss fell {change}"


def require_close(found: Any, expected: Any, tolerance: float = 1e-4) -> None:
    """Compare two arrays, or two trees of them."""
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=tolerance), found, expected)
