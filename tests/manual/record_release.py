"""Record what a released checkout offers and writes, for tests/promises to hold later ones to.

scripts/dev tests/manual/record_release.py CHECKOUT tests/promises/COMMIT
"""

import json
import re
import sys
import tempfile
from pathlib import Path

from spack_jax import pinned, tools
from spack_jax.interpreter import Interpreter
from support import HERE, environment, real, released, run, spack_jax, spacks, surface, tiny

_FLAGS = """
import json, runpy, sys
from spack_jax import cli
from spack_repo.jax_rocm.wheels import cli as helper
flags = runpy.run_path(sys.argv[1])["flags"]
print(json.dumps({**flags(cli.parser(), "spack-jax"), **flags(helper.parser(), "install_wheels")}))
"""
_NAMES = """
import json, runpy, sys
describe = runpy.run_path(sys.argv[1])["describe"]
print(json.dumps({module: describe(module, names) for module, names in json.load(sys.stdin)}))
"""


def _dump(path, value):
    path.write_text(json.dumps(value, indent=1) + "\n")


def _in_checkout(checkout, code, **options):
    env = environment(PYTHONPATH=f"{checkout}:{checkout}/scripts")
    done = run(sys.executable, "-c", code, HERE / "surface.py", env=env, cwd="/", **options)
    return json.loads(done.stdout)


def names_and_flags(checkout, work, target):
    public = {
        module: list(surface.public_names(path))
        for module, path in surface.modules(checkout).items()
        if "._" not in module
    }
    outside = [item for item in public.items() if not item[0].startswith(surface.NEED_SPACK)]
    found = _in_checkout(checkout, _NAMES, input=json.dumps(outside))
    with spacks.Spack(work / "spack", project=checkout) as spack:
        for module in public.keys() - found.keys():
            found[module] = spack.ask("describe", f"{checkout}/scripts", module, public[module])
    _dump(target / "names.json", dict(sorted(found.items())))
    _dump(target / "flags.json", _in_checkout(checkout, _FLAGS))


def table_and_outputs(checkout, work, target):
    table = work / "releases.json"
    wheels = tiny.release(work / "wheels", "0.99.0", local="+rocm7.2.0")
    spack_jax("release", "add", "--wheelhouse", wheels, "--table", table, root=checkout)
    tree = ["0.99.0", "--bazel=7.7.0", "--pythons=3.12", f"--commit={'a' * 40}", "--table", table]
    spack_jax("release", "add-source", *tree, root=checkout)
    (target / "releases.json").write_text(table.read_text())

    env = environment(SPACK_JAX_RELEASES=table)
    outputs = {
        command: json.loads(spack_jax(*command.split(), root=checkout, env=env).stdout)
        for command in released.COMMANDS
    }
    _dump(target / "outputs.json", outputs)

    released.published_wheel(work / "built", "0.99.0")
    spack_jax("promote", work / "built", "--to", work / "index", root=checkout)
    for path in work.glob("index/**/*"):
        if path.is_file() and path.suffix != ".whl":
            _save(path, target / path.relative_to(work), {})


def _save(source, target, places):
    text = source.read_text()
    for name, place in places.items():
        text = text.replace(str(place), f"@{name}@")
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_text(text)


def install_folder(checkout, work, target):
    rocm, folder, python = work / "rocm", work / "jax-env", Interpreter.at()
    real.mock(rocm, "7.2.0", real.releases("0.10.2", "7.2.0"))
    spack_jax("install", "py-jax@0.10.2", "--rocm", rocm, "--dir", folder, root=checkout)
    (tools_venv,) = set(re.findall(r"/\S+/tools/\S+/venv", (folder / "spack.yaml").read_text()))
    places = {
        "TOOLS": tools_venv,
        "DOWNLOADS": pinned.source_cache(),
        "STORE": tools.home() / "store",
        "PROJECT": checkout,
        "ROCM": rocm,
        "DIR": folder,
        "PYTHON": python.base_prefix,
        "PYTHON_KEY": python.key,
    }
    for name in ("activate", "spack-jax.json", "spack.lock", "spack.yaml"):
        _save(folder / name, target / "folder" / name, places)
    _save(real.site_of(folder / "venv") / "spack-jax.pth", target / "spack-jax.pth", places)
    for path in map(Path, json.loads((folder / "spack-jax.json").read_text())["receipts"]):
        _save(path, target / "receipts" / f"{path.parent.stem}.json", places)


if __name__ == "__main__":
    checkout, target = (Path(argument).resolve() for argument in sys.argv[1:])
    target.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        for record in (names_and_flags, table_and_outputs, install_folder):
            record(checkout, Path(scratch), target)
