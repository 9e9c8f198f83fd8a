"""The scripts that a user sources, one for each family of shells."""

import shlex
from collections.abc import Mapping
from pathlib import Path

from ..common import site_index

ACTIVATE = "activate"
SCRIPTS = (ACTIVATE, f"{ACTIVATE}.csh", f"{ACTIVATE}.fish")

_HEADER = "# Source this file to use JAX."

#: The venv's copy of this repository, in its share.
CODE = Path("code/spack_repo/jax_rocm")
_HELPER = site_index.SHARE / CODE / "venvs/variables.py"

#: Python's own scripts stand beside ours under this name. Sourcing one defines its `deactivate`.
PLAIN = "plain-{}"

#: `_spack_jax_undo` holds the code that gives the user their own variables back. Ours are set
#: first, so that they last if the user goes on to activate another venv.
_SH = """\
. {plain} && deactivate nondestructive
eval "${{_spack_jax_undo-}}"; _spack_jax_undo=
{settings}
. {plain}
deactivate () {{
    . {plain} && deactivate "$@"
    eval "$_spack_jax_undo"; unset _spack_jax_undo
}}"""

_SH_SAVE = """\
_spack_jax_undo="$_spack_jax_undo unset {name};" _spack_jax_undo_{name}=${{{name}-}}
[ -z "${{{name}+set}}" ] || \
_spack_jax_undo=$_spack_jax_undo' export {name}="$_spack_jax_undo_{name}";'"""

_FISH = """\
source {plain}; and deactivate nondestructive
eval "$_spack_jax_undo"; set -g _spack_jax_undo
{settings}
source {plain}
function deactivate
    source {plain}; and deactivate $argv
    eval "$_spack_jax_undo"; set -e _spack_jax_undo
end"""

_FISH_SAVE = """\
set -a _spack_jax_undo 'set -e {name};'; set -g _spack_jax_undo_{name} ${name}
if set -q {name}; set -a _spack_jax_undo 'set -gx {name} $_spack_jax_undo_{name};'; end"""

#: Python's own script stops a batch job, which has no $prompt.
_CSH = """\
if ($?_OLD_VIRTUAL_PATH) then
    setenv PATH "$_OLD_VIRTUAL_PATH"
endif
if (! $?_spack_jax_undo) set _spack_jax_undo = ""
eval "$_spack_jax_undo"; set _spack_jax_undo = ""
setenv VIRTUAL_ENV {venv}
alias _spack_jax_value '"$VIRTUAL_ENV/bin/python" -IS "$VIRTUAL_ENV/{helper}"'
{settings}
unalias _spack_jax_value
set _OLD_VIRTUAL_PATH = "$PATH"
setenv PATH "$VIRTUAL_ENV/bin:$PATH"
alias deactivate 'eval "$_spack_jax_undo"; unset _spack_jax_undo _OLD_VIRTUAL_PATH; \
unsetenv VIRTUAL_ENV; rehash; unalias deactivate'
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


def scripts(
    venv: Path, series: str, index: Path, variables: Mapping[str, str], has_gpu: bool
) -> dict[str, str]:
    """Write the text of each, by its name. `series` is that of the venv's Python."""
    share, python = venv / site_index.SHARE, venv / "bin/python"
    commands, asking = f":{share / site_index.COMMANDS}", [str(python), "-IS", str(venv / _HELPER)]
    # Each variable's value as sh, csh and fish take it. Another spack-jax on PATH comes first.
    quoting = shlex.quote, _for_csh, _for_fish
    values = {name: [quote(value) for quote in quoting] for name, value in variables.items()}
    values["PATH"] = [f'"$PATH"{quote(commands)}' for quote in quoting]
    # A URI has nothing that a shell would read, nor a space, at which pip and uv would split it.
    words = site_index.installer_variables(share.as_uri(), index.as_uri())
    words[site_index.PYTHON_VARIABLE] = series
    if has_gpu:
        words["PYTHONPATH"] = site_index.GUARD
    for name, word in words.items():
        values[name] = [
            f'"$({shlex.join(asking)} {name} {word})"',
            f'"`_spack_jax_value {name} {word}`"',
            f"({' '.join(map(_for_fish, asking))} {name} {word})",
        ]
    sh, csh, fish = [], [], []
    for name, (for_sh, for_csh, for_fish) in values.items():
        sh += [_SH_SAVE.format(name=name), f"export {name}={for_sh}"]
        csh += [_CSH_SAVE.format(name=name), f"setenv {name} {for_csh}"]
        fish += [_FISH_SAVE.format(name=name), f"set -gx {name} {for_fish}"]
    plain = str(share / PLAIN.format(ACTIVATE))
    texts = (
        _SH.format(plain=shlex.quote(plain), settings="\n".join(sh)),
        _CSH.format(venv=_for_csh(str(venv)), helper=_HELPER, settings="\n".join(csh)),
        _FISH.format(plain=_for_fish(f"{plain}.fish"), settings="\n".join(fish)),
    )
    return {name: f"{_HEADER}\n{text}\n" for name, text in zip(SCRIPTS, texts)}
