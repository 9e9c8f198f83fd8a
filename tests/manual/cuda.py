"""Installs the newest CUDA 12 and 13 wheels through Spack, on NVIDIA's libraries from the index.

    scripts/dev tests/manual/cuda.py [MAJOR ...]

It downloads about 3 GB for each major. The doctor ends each; on a GPU it computes too.
"""

import shlex
import sys
import tempfile
from importlib.metadata import distributions
from pathlib import Path

from spack_jax.release.origin import as_wheel
from spack_repo.jax_rocm.common import versions
from spack_repo.jax_rocm.table.loading import load_table
from spack_repo.jax_rocm.toolkit.version_files import stated_version
from support import SCRIPTS, real, spacks

OURS = ["py-jax", "py-jaxlib", "py-jax-cuda-plugin", "py-jax-cuda-pjrt"]


def nvidia(plugin, folder):
    """Spack's settings for the wheels that the plugin's with-cuda extra lists."""
    extra = [line for line in plugin.metadata.get_all("Requires-Dist") if "nvidia" in line]
    site = real.site_of(real.venv(*(line.partition(";")[0].strip() for line in extra)))
    found = {
        each.name.split("-")[1]: each.version
        for each in distributions(path=[str(site)])
        if each.name.startswith("nvidia")
    }
    packages = {
        name: spacks.external(f"{name}@{found[name]}", site / "nvidia" / name)
        for name in ("cudnn", "nccl")
    }
    # A toolkit has one lib folder, where the index has a wheel for each library.
    for part in (part for part in (site / "nvidia").iterdir() if part.name not in packages):
        for path in (path for path in part.rglob("*") if path.is_file()):
            link = folder / path.relative_to(part)
            link.parent.mkdir(parents=True, exist_ok=True)
            if not link.exists():
                link.symlink_to(path)
    version = stated_version("cuda", str(folder))
    return {**packages, "cuda": spacks.external(f"cuda@{version}", folder)}


def main():
    for major in sys.argv[1:] or ["12", "13"]:
        plugins = (
            r for r in load_table().select("plugin", "cuda") if str(r.project.major) == major
        )
        wanted = real.releases(
            max((r.version for r in plugins), key=versions.sort_key), major, "cuda"
        )
        with tempfile.TemporaryDirectory() as scratch:
            wheels = real.wheelhouse(Path(scratch, "wheels"), wanted)
            packages = nvidia(as_wheel(next(wheels.glob("*_plugin-*"))), Path(scratch, "cuda"))
            spack = spacks.Spack(
                Path(scratch), {**spacks.python(), **packages}, stub=False, fence=OURS
            )
            spack("install", "py-jax+cuda")
            print(spack("find", "--format", "{name}@{version}", "cuda", "cudnn", "nccl").stdout)
            where = "from jax._src import lib; print(lib.cuda_path)"
            doctor = shlex.join([sys.executable, str(SCRIPTS / "spack-jax"), "doctor"])
            report = spack.loaded("py-jax", f"python -c '{where}'\n{doctor}").stdout
            print(report, flush=True)
            assert report.startswith(f"{scratch}/cuda\n"), "XLA would not find ptxas and libdevice"


if __name__ == "__main__":
    main()
