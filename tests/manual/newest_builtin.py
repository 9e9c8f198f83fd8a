"""Solves each kind of spec under the newest Spack and builtin, and audits the recipes."""

import json
import sys
import tempfile
from pathlib import Path

from spack_jax.spack_driver import pinned
from spack_jax.spack_driver.settings import yaml_text
from support import layouts, own_spack, run, spack_jax, spacks

LIBRARIES = "py-flax py-chex py-diffrax py-numpyro"
#: The arguments of `spack-jax env`, and a package of ours that the solution must build.
CASES = {
    "py-jax+rocm": "py-jax-rocm-pjrt",
    f"py-jax+rocm {LIBRARIES}": "py-treescope",
    f"py-jax+rocm {LIBRARIES} --python spack": "py-treescope",
    "py-jax+rocm py-mpi4jax jax-venv+libfabric": "py-mpi4jax",
    "py-jax+rocm amdgpu_target=gfx90a ^py-jax-rocm-plugin build_system=bazel": "py-jax-rocm-pjrt",
    "py-jax+cuda": "py-jax-cuda-pjrt",
}


def newest(pin):
    return run("git", "ls-remote", pin.url, "HEAD").stdout.split()[0]


def main(folder):
    spacks.OTHERS["newest"] = newest(pinned.SPACK), newest(pinned.BUILTIN)
    print("Spack and builtin:", *spacks.OTHERS["newest"])
    site, failed = own_spack.Site("newest", folder), []
    compilers = yaml_text({"packages": spacks.gcc(fortran=True)})
    layouts.write(folder, {"spack/user/packages.yaml": compilers})
    for number, (arguments, package) in enumerate(CASES.items()):
        env = folder / f"env-{number}"
        done = spack_jax("env", *arguments.split(), "--dir", env, env=site.env, ok=None)
        if done.returncode:
            failed.append(arguments)
        else:
            nodes = json.loads((env / "spack.lock").read_text())["concrete_specs"].values()
            assert ("jax_rocm", package) in ((node["namespace"], node["name"]) for node in nodes)
        print(f"{arguments}: {done.stderr if done.returncode else 'solves'}", flush=True)
    print(own_spack.audit(site.env), f"failed: {failed}", sep="\n")
    return bool(failed)


with tempfile.TemporaryDirectory() as scratch:
    sys.exit(main(Path(scratch)))
