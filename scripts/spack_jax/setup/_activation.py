"""The scripts that a user sources, one for each family of shells."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from pathlib import Path

from spack_repo.jax_rocm._installers import HELD

from . import _switch

ACTIVATE = "activate"

_HEADER = "# Source this file to use JAX."

#: uv takes constraints from a variable only. Ours is one word of it, which this takes out again.
_WITHOUT_OURS = f"sed 's| *file:[^ ]*/{HELD}||g'"

#: `deactivate` ends by calling the venv's own, which sourcing its script brings back.
_SH = """\
. {venv}
UV_CONSTRAINT=$(printf %s "${{UV_CONSTRAINT-}}" | {without_ours})
export UV_CONSTRAINT="${{UV_CONSTRAINT:+$UV_CONSTRAINT }}"{held}
deactivate () {{
    UV_CONSTRAINT=$(printf %s "${{UV_CONSTRAINT-}}" | {without_ours})
    [ -n "$UV_CONSTRAINT" ] || unset UV_CONSTRAINT
    . {venv} && deactivate "$@"
}}"""

_FISH = """\
source {venv}
set -gx UV_CONSTRAINT (string join ' ' -- (printf %s "$UV_CONSTRAINT" | {without_ours}) {held})
function deactivate
    set -gx UV_CONSTRAINT (printf %s "$UV_CONSTRAINT" | {without_ours})
    test -n "$UV_CONSTRAINT"; or set -e UV_CONSTRAINT
    source {venv}; and deactivate $argv
end"""

#: The venv's own script stops a batch job, which has no $prompt.
_CSH = """\
if ($?_OLD_VIRTUAL_PATH) then
    setenv PATH "$_OLD_VIRTUAL_PATH"
endif
set _OLD_VIRTUAL_PATH = "$PATH"
setenv PATH "$VIRTUAL_ENV/bin:$PATH"
alias _spack_jax_theirs {theirs}
setenv UV_CONSTRAINT "`_spack_jax_theirs`"
if ("$UV_CONSTRAINT" != "") setenv UV_CONSTRAINT "$UV_CONSTRAINT "
setenv UV_CONSTRAINT "$UV_CONSTRAINT"{held}
alias deactivate 'setenv PATH "$_OLD_VIRTUAL_PATH"; unset _OLD_VIRTUAL_PATH; \
unsetenv VIRTUAL_ENV; setenv UV_CONSTRAINT "`_spack_jax_theirs`"; \
if ("$UV_CONSTRAINT" == "") unsetenv UV_CONSTRAINT; rehash; unalias deactivate _spack_jax_theirs'
rehash"""


def _for_csh(text: str) -> str:
    return shlex.quote(text).replace("!", "\\!")


def _for_fish(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def as_released(venv: Path, variables: Mapping[str, str]) -> str:
    """The script of a folder of format 1."""
    exports = (f"export {name}={shlex.quote(value)}" for name, value in variables.items())
    return "\n".join([_HEADER, f". {shlex.quote(f'{venv}/bin/activate')}", *exports, ""])


def scripts(venv: Path, variables: Mapping[str, str]) -> dict[str, str]:
    """The text of each, by its name."""
    held = _switch.current(venv.parent) / HELD
    # A URI has nothing that a shell would read, nor a space, at which uv would split it.
    shared = {"held": held.as_uri(), "without_ours": _WITHOUT_OURS}
    sh = [_SH.format(venv=shlex.quote(f"{venv}/bin/activate"), **shared)]
    fish = [_FISH.format(venv=_for_fish(f"{venv}/bin/activate.fish"), **shared)]
    theirs = _for_csh(f"printenv UV_CONSTRAINT | {_WITHOUT_OURS}")
    csh = [f"setenv VIRTUAL_ENV {_for_csh(str(venv))}", _CSH.format(theirs=theirs, **shared)]
    for name, value in variables.items():
        sh.append(f"export {name}={shlex.quote(value)}")
        csh.append(f"setenv {name} {_for_csh(value)}")
        fish.append(f"set -gx {name} {_for_fish(value)}")
    named = {ACTIVATE: sh, f"{ACTIVATE}.csh": csh, f"{ACTIVATE}.fish": fish}
    return {name: "\n".join([_HEADER, *lines, ""]) for name, lines in named.items()}
