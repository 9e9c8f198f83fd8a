"""The scripts that a user sources, one for each family of shells."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from pathlib import Path

ACTIVATE = "activate"

_HEADER = "# Source this file to use JAX."

#: The venv's own script stops a batch job, which has no $prompt.
_CSH = """\
if ($?_OLD_VIRTUAL_PATH) then
    setenv PATH "$_OLD_VIRTUAL_PATH"
endif
set _OLD_VIRTUAL_PATH = "$PATH"
setenv PATH "${VIRTUAL_ENV}/bin:${PATH}"
alias deactivate 'setenv PATH "$_OLD_VIRTUAL_PATH"; unset _OLD_VIRTUAL_PATH; \
unsetenv VIRTUAL_ENV; rehash; unalias deactivate'
rehash"""


def _for_csh(text: str) -> str:
    return shlex.quote(text).replace("!", "\\!")


def _for_fish(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def scripts(venv: Path, variables: Mapping[str, str]) -> dict[str, str]:
    """The text of each, by its name."""
    sh = [f". {shlex.quote(f'{venv}/bin/activate')}"]
    csh = [f"setenv VIRTUAL_ENV {_for_csh(str(venv))}", _CSH]
    fish = [f"source {_for_fish(f'{venv}/bin/activate.fish')}"]
    for name, value in variables.items():
        sh.append(f"export {name}={shlex.quote(value)}")
        csh.append(f"setenv {name} {_for_csh(value)}")
        fish.append(f"set -gx {name} {_for_fish(value)}")
    named = {ACTIVATE: sh, f"{ACTIVATE}.csh": csh, f"{ACTIVATE}.fish": fish}
    return {name: "\n".join([_HEADER, *lines, ""]) for name, lines in named.items()}
