"""The scripts that a user sources, one for each family of shells."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from spack_repo.jax_rocm.common.venv_pointer import HELD

from . import switch

ACTIVATE = "activate"

HEADER = "# Source this file to use JAX."

#: uv takes constraints from a variable only. Ours is one word of it, which this takes out again.
_WITHOUT_OURS = f"sed 's| *file:[^ ]*/{HELD}||g'"

#: `deactivate` ends by calling the venv's own, which sourcing its script brings back.
#: `_spack_jax_undo` holds the code that gives the user their own variables back.
_SH = """\
eval "${{_spack_jax_undo-}}"; _spack_jax_undo=
. {venv}
UV_CONSTRAINT=$(printf %s "${{UV_CONSTRAINT-}}" | {without_ours})
export UV_CONSTRAINT="${{UV_CONSTRAINT:+$UV_CONSTRAINT }}"{held}
deactivate () {{
    eval "$_spack_jax_undo"; unset _spack_jax_undo
    UV_CONSTRAINT=$(printf %s "${{UV_CONSTRAINT-}}" | {without_ours})
    [ -n "$UV_CONSTRAINT" ] || unset UV_CONSTRAINT
    . {venv} && deactivate "$@"
}}"""

_SH_SAVE = """\
_spack_jax_undo="$_spack_jax_undo unset {name};" _spack_jax_undo_{name}=${{{name}-}}
[ -z "${{{name}+set}}" ] || \
_spack_jax_undo=$_spack_jax_undo' export {name}="$_spack_jax_undo_{name}";'"""

_FISH = """\
eval "$_spack_jax_undo"; set -g _spack_jax_undo
source {venv}
set -gx UV_CONSTRAINT (string join ' ' -- (printf %s "$UV_CONSTRAINT" | {without_ours}) {held})
function deactivate
    eval "$_spack_jax_undo"; set -e _spack_jax_undo
    set -gx UV_CONSTRAINT (printf %s "$UV_CONSTRAINT" | {without_ours})
    test -n "$UV_CONSTRAINT"; or set -e UV_CONSTRAINT
    source {venv}; and deactivate $argv
end"""

_FISH_SAVE = """\
set -a _spack_jax_undo 'set -e {name};'; set -g _spack_jax_undo_{name} ${name}
if set -q {name}; set -a _spack_jax_undo 'set -gx {name} $_spack_jax_undo_{name};'; end"""

#: The venv's own script stops a batch job, which has no $prompt.
_CSH = """\
if (! $?_spack_jax_undo) set _spack_jax_undo = ""
eval "$_spack_jax_undo"; set _spack_jax_undo = ""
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
alias deactivate 'eval "$_spack_jax_undo"; unset _spack_jax_undo;' "`alias deactivate`"
rehash"""

_CSH_SAVE = """\
set _spack_jax_undo = "$_spack_jax_undo unsetenv {name};"
set _spack_jax_undo_{name} = "`printenv {name} || true`"
if ($?{name}) \
set _spack_jax_undo = "$_spack_jax_undo"' setenv {name} "$_spack_jax_undo_{name}";'"""


def _for_csh(text: str) -> str:
    return shlex.quote(text).replace("!", "\\!")


def _for_fish(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def scripts(venv: Path, variables: Mapping[str, str]) -> dict[str, str]:
    """The text of each, by its name."""
    held = switch.current(venv.parent) / HELD
    # A URI has nothing that a shell would read, nor a space, at which uv would split it.
    shared = {"held": held.as_uri(), "without_ours": _WITHOUT_OURS}
    sh = [_SH.format(venv=shlex.quote(f"{venv}/bin/activate"), **shared)]
    fish = [_FISH.format(venv=_for_fish(f"{venv}/bin/activate.fish"), **shared)]
    theirs = _for_csh(f"printenv UV_CONSTRAINT | {_WITHOUT_OURS}")
    csh = [f"setenv VIRTUAL_ENV {_for_csh(str(venv))}", _CSH.format(theirs=theirs, **shared)]
    for name, value in variables.items():
        sh += [_SH_SAVE.format(name=name), f"export {name}={shlex.quote(value)}"]
        csh += [_CSH_SAVE.format(name=name), f"setenv {name} {_for_csh(value)}"]
        fish += [_FISH_SAVE.format(name=name), f"set -gx {name} {_for_fish(value)}"]
    named = {ACTIVATE: sh, f"{ACTIVATE}.csh": csh, f"{ACTIVATE}.fish": fish}
    return {name: "\n".join([HEADER, *lines, ""]) for name, lines in named.items()}
