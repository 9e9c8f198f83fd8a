"""Where a venv keeps what leads pip and uv to the site's JAX, and the variables that name it."""

from typing import Dict

#: Below the venv. `venvs/variables.py` knows our part of a variable by it.
SHARE = "share/spack-jax"

#: Below that: the site index, the `spack-jax` command, and the constraints with and without the
#: index's place. uv gets that from a variable, which its project commands read too.
INDEX, COMMANDS = "index", "bin"
FOR_PIP, FOR_UV = "constraints.txt", "constraints-for-uv.txt"

#: Below it too, for PYTHONPATH: the guard for any other JAX. A JAX for the CPU has none.
GUARD = "guard.zip"

#: Left to itself uv makes a venv with any Python, for which the site's wheels may not be.
PYTHON_VARIABLE = "UV_PYTHON"


def installer_variables(share: str, index: str) -> Dict[str, str]:
    """One word for each, which goes before the user's own. uv takes the first index with a JAX."""
    return {
        "PIP_CONSTRAINT": f"{share}/{FOR_PIP}",
        "PIP_BUILD_CONSTRAINT": f"{share}/{FOR_PIP}",
        "UV_CONSTRAINT": f"{share}/{FOR_UV}",
        "UV_BUILD_CONSTRAINT": f"{share}/{FOR_UV}",
        "UV_INDEX": index,
    }
