"""What a checkout offers to programs: its public names, and its commands' flags.

`inside_spack.py` runs this too, since some modules import only there.
"""

import argparse
import ast
import importlib
import inspect
from pathlib import Path

#: These, and all below them, import Spack.
NEED_SPACK = (
    "spack_repo.jax_rocm.build_system",
    "spack_repo.jax_rocm.directives",
    "spack_repo.jax_rocm.packages",
    "spack_repo.jax_rocm.variants",
    "spack_jax.setup.fence",
    "spack_jax.setup._mentions",
)


def modules(root):
    """The file of each module, by its name."""
    folders = {
        "spack_repo.jax_rocm": Path(root, "spack_repo/jax_rocm"),
        "spack_repo.jax_rocm.packages": Path(root, "packages"),
        "spack_jax": Path(root, "scripts/spack_jax"),
    }
    found = {}
    for package, folder in folders.items():
        for path in sorted(folder.rglob("*.py")):
            name = ".".join([package, *path.relative_to(folder).with_suffix("").parts])
            found[name.removesuffix(".__init__")] = path
    return found


def _defined(body):
    for node in body:
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            yield node.name, node
        elif isinstance(node, ast.Assign):
            for target in node.targets:
                names = (each for each in ast.walk(target) if isinstance(each, ast.Name))
                yield from ((name.id, node) for name in names)
        elif isinstance(node, ast.AnnAssign) and node.value:
            yield node.target.id, node


def public_names(path):
    """What a file defines or exports: `function`, `CONSTANT`, `Class` and `Class.member`."""
    for name, node in _defined(ast.parse(path.read_text()).body):
        if name == "__all__":
            yield from ast.literal_eval(node.value)
        if not name.startswith("_") and name != "T":
            yield name
            for member, inner in _defined(node.body) if isinstance(node, ast.ClassDef) else ():
                # A field shows in its class's signature.
                if not member.startswith("_") and not isinstance(inner, ast.AnnAssign):
                    yield f"{name}.{member}"


def _parameters(value):
    """`a, b=, *c` for `(a, b=1, *c)`."""
    words = []
    for parameter in inspect.signature(value).parameters.values():
        if parameter.kind == parameter.VAR_POSITIONAL:
            words.append(f"*{parameter.name}")
        elif parameter.kind == parameter.VAR_KEYWORD:
            words.append(f"**{parameter.name}")
        elif parameter.default is parameter.empty:
            words.append(parameter.name)
        else:
            words.append(f"{parameter.name}=")
    return ", ".join(words)


def describe(module, names):
    """Each name's parameters, or `value` if it is not callable, or `gone`."""
    found = {}
    for name in names:
        try:
            value = importlib.import_module(module)
            for part in name.split("."):
                value = getattr(value, part)
        except (ImportError, AttributeError):
            found[name] = "gone"
            continue
        try:
            found[name] = f"({_parameters(value)})" if callable(value) else "value"
        except ValueError:  # a class with a built-in constructor
            found[name] = "(*args)"
    return found


def flags(parser, command):
    """For a command and each below it: what every flag takes."""
    found = {command: {}}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                found.update(flags(inner, f"{command} {name}"))
            continue
        takes = [type(action).__name__.strip("_"), str(action.nargs), *(action.choices or ())]
        if action.required:
            takes.append("required")
        for flag in action.option_strings or [action.dest]:
            found[command][flag] = " ".join(takes)
    return found
