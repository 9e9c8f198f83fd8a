"""The arguments that recipes pass to `version()`, `depends_on()` and `conflicts()`.

Spack leaves a bare directive out of a recipe's hash, and with it any loop or `with` that holds
nothing else. So what these modules return can change, and no install gets a new hash unless its
own dependencies or variants change. A recipe's import lines are hashed.
"""
