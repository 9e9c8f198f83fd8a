"""What a user of Flax types, and sees."""

from support import environment, run
from support.small_site import UV

THREE = ["py-flax", "py-optax", "py-orbax-checkpoint"]
HAS_NNX = "python -B -c 'from flax import nnx; import jax; print(jax.__version__)'"
TRAINED = r"flax: the loss fell from .* in 10 training steps on cpu"


def shell(script, cwd):
    """With the machine's own settings for its package index."""
    env = environment()
    return run("bash", "-ec", script, env={**env, "PATH": f"{env['PATH']}:{UV.parent}"}, cwd=cwd)
