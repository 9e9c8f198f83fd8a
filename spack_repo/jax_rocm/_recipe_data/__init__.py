"""The plain data that recipes loop over with Spack's own directives.

Spack leaves a bare directive out of a recipe's hash, and with it any loop or `with` that holds
nothing else. So what these modules return can change, and no install gets a new hash unless its
own dependencies or variants change. A recipe's import lines are hashed: keep these names.
"""

from . import needs, options, refusals, source_needs
from .catalog import Catalog
from .hidden import Hidden

__all__ = ["Catalog", "Hidden", "needs", "options", "refusals", "source_needs"]
