"""Runs the garbage collector less, in short programs that make many objects and little garbage.

pip, Spack and `import jax` spend a fifth of their time in it or more, much of that at the exit.
"""

import atexit
import gc
from typing import List

_THRESHOLD = 100_000


def collect_less() -> None:
    gc.set_threshold(_THRESHOLD)
    atexit.register(gc.freeze)


def collecting_less(code: str, *arguments: str) -> List[str]:
    """Return what follows `python`, to run some code in that way."""
    start = f"import atexit, gc; gc.set_threshold({_THRESHOLD}); atexit.register(gc.freeze)"
    return ["-c", f"{start}\n{code}", *arguments]
