"""Record what this checkout offers and stores, for tests/stored to hold later ones to.

    scripts/dev tests/manual/record_release.py tests/stored/COMMIT

Run it in a checkout of the released commit, under Python 3.12 on x86_64.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from support import environment, layouts, real, released, run, spack_jax, spacks, tiny
from support.small_site import NEW, OLD, Site

WHEELS = ["wheels/*"]
FOLDER = ["env", "home/folders"]


def dump(path, value):
    path.write_text(json.dumps(value, indent=1) + "\n")


def flags_and_variants(work, target):
    dump(target / "flags.json", released.all_flags())
    with spacks.Spack(work) as spack:
        dump(target / "variants.json", spack.ask("variants"))


def table_and_outputs(work, target):
    table = work / "releases.json"
    wheels = tiny.release(work / "wheels", "0.99.0", local="+rocm7.2.0")
    spack_jax("release", "add", "--wheelhouse", wheels, "--table", table)
    tree = ["0.99.0", "--bazel=7.7.0", "--pythons=3.12", f"--commit={'a' * 40}", "--table", table]
    spack_jax("release", "add-source", *tree)
    shutil.copy(table, target)
    env = environment(SPACK_JAX_RELEASES=table)
    outputs = {
        command: json.loads(spack_jax(*command.split(), env=env).stdout)
        for command in released.COMMANDS
    }
    (target / "outputs.json").write_text(json.dumps(outputs) + "\n")

    released.published_wheel(work / "built", "0.99.0")
    spack_jax("promote", work / "built", "--to", work / "index")
    shutil.copytree(work / "index", target / "index", ignore=shutil.ignore_patterns("*.whl"))


def folder_without_spack(work, target):
    """It can go back to an older JAX, and has a package of the user's."""
    site = Site(work)
    places = released.places_of(site)
    site.install(OLD)
    site.install(NEW)
    site.add_mine()
    dump(target / "wheels.json", released.pack(work, WHEELS, places))
    dump(target / "folder-venv.json", released.pack(work, FOLDER, places))
    outputs = released.blanked(json.dumps(released.json_of_a_folder(site)), places)
    dump(target / "folder-outputs.json", json.loads(outputs))


def bundle(work, target):
    site = Site(work)
    site.run("bundle", f"py-jax@{NEW}", "--rocm=7.14.0", "--engine=venv", "--to=bundle")
    dump(target / "bundle.json", released.pack(work, ["bundle"], {}))


def folder_with_spack_and_a_module(work, target):
    """Spack's own prefixes are left out. The tests install them from the lock files."""
    site = Site(work, fresh=True)
    spacks.new_home(site.home)
    places = released.places_of(site)
    site.run(*site.arguments(), "--engine=spack")
    site.add_mine()
    dump(target / "folder-spack.json", released.pack(work, FOLDER, places))

    module = work / "module"
    manifest = (site.dir / "spack.yaml").read_text()
    layouts.write(
        module, {"spack.yaml": manifest.replace("  specs:\n", "  specs:\n    - jax-venv\n")}
    )
    site.run("spack", "-e", module, "install")
    prefix = Path(site.run("spack", "-e", module, "location", "-i", "jax-venv").stdout.strip())
    run(prefix / "bin/jax-venv", work / "mine")
    layouts.write(real.site_of(work / "mine"), {"mine.py": ""})
    patterns = ["module/spack.*", "mine", str(prefix.relative_to(work))]
    dump(target / "module.json", released.pack(work, patterns, places))


if __name__ == "__main__":
    target = Path(sys.argv[1]).resolve()
    target.mkdir()
    for record in (
        flags_and_variants,
        table_and_outputs,
        folder_without_spack,
        bundle,
        folder_with_spack_and_a_module,
    ):
        with tempfile.TemporaryDirectory() as scratch:
            record(Path(scratch).resolve(), target)
