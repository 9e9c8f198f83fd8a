"""Runs a library on the JAX beside it. What passes here is what the table allows.

Each public module is the trial of the library of that name. Its `first_step` is quick and returns
a line for the user, and its `the_rest` tries what is known to break between releases of JAX.
"""

import functools
import pkgutil
from typing import List

#: Begins the last line of a trial that has failed.
FAILED = "failed: "


@functools.lru_cache(maxsize=None)
def names() -> List[str]:
    """The libraries that have a trial, as the table names them."""
    found = (module.name for module in pkgutil.iter_modules(__path__))
    return sorted(name for name in found if not name.startswith("_"))
