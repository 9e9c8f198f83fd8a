"""Runs a library on the JAX beside it. What passes here is what the table allows."""

import functools
import pkgutil
from typing import List

from . import libraries

#: Begins the last line of a trial that has failed.
FAILURE_MARK = "failed: "


@functools.lru_cache(maxsize=None)
def trial_names() -> List[str]:
    """List the libraries that have a trial, as the table names them."""
    return sorted(module.name for module in pkgutil.iter_modules(libraries.__path__))
