"""Binds a real wheel to Debian's real ROCm 7.2, and asks it for a device.

    scripts/dev tests/manual/debian_rocm.py

It needs a Debian machine but no root, downloads 2 GB and unpacks 4 GB into the tests' cache.
Debian has no rocprofiler-sdk, so that one library is a stub.
"""

import re
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from spack_jax import tools
from support import cached, environment, helper, layouts, real, run

RELEASE = "0.10.0.post1"
ROCM = """libamdhip64-7 librocblas5 libhipblas3 libhipblaslt1 libmiopen1 librccl1 libhipfft0
libhipsolver1 libhipsparse4 librocm-core1"""
MULTIARCH = "usr/lib/x86_64-linux-gnu"


def download(state):
    """With an apt state of its own, from the mirror that this machine uses."""
    targets = run("apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)").stdout
    mirror = next(uri for uri in targets.split() if uri.endswith("/debian/"))
    keyring = "[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
    sources = "".join(
        f"deb {keyring} {mirror} {suite} main\n" for suite in ("sid", "experimental")
    )
    layouts.write(
        state,
        {
            "sources.list": sources,
            "status": "",
            "lists/partial/.keep": "",
            "archives/partial/.keep": "",
        },
    )
    settings = {
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State": state,
        "Dir::State::status": state / "status",
        "Dir::Cache": state,
    }
    apt = ["apt-get", "-qy", *(f"-o{name}={value}" for name, value in settings.items())]
    run(*apt, "update")
    run(
        *apt,
        "install",
        "--download-only",
        "--no-install-recommends",
        "-t",
        "experimental",
        *ROCM.split(),
    )
    return sorted(state.glob("archives/*.deb"))


def unpack(folder):
    """ROCm goes into a folder of its own, so that only an RPATH can lead to it."""

    def extract(package):
        is_rocm = re.match(r"lib(roc|hip|amd|hsa|miopen|rccl)", package.name)
        run("dpkg-deb", "-x", package, folder / ("rocm" if is_rocm else "system"))

    with tempfile.TemporaryDirectory(dir=folder) as state, ThreadPoolExecutor(2) as pool:
        list(pool.map(extract, download(Path(state))))


def honour_runpaths(debian):
    """MIOpen, hipBLASLt and LLVM carry a RUNPATH that leads nowhere and switches off any RPATH.

    Under /usr the loader's defaults make up for it. Here these links do.
    """
    rocm, system = debian / "rocm" / MULTIARCH, debian / "system" / MULTIARCH
    links = {
        rocm.parent / "lib": rocm,
        system.parent / "lib": system,
        rocm / "MIOpen/lib": system,
        rocm.parent / "llvm/lib": system,
    }
    for link, target in links.items():
        if not link.is_symlink():
            link.parent.mkdir(exist_ok=True)
            link.symlink_to(target)


def python_on(system, venv):
    """A Python that runs on the newer glibc and libstdc++ that this ROCm was built with."""
    run(sys.executable, "-m", "venv", "--copies", venv)
    run(
        venv / "bin/pip",
        "install",
        "numpy",
        "scipy",
        "ml-dtypes",
        "opt-einsum",
        *tools.WHEEL_TOOLS.values(),
    )
    python, patchelf = venv / "bin/python", venv / "bin/patchelf"
    run(patchelf, "--set-interpreter", system / "ld-linux-x86-64.so.2", python)
    run(patchelf, "--add-needed", "libstdc++.so.6", python)
    run(patchelf, "--force-rpath", "--set-rpath", f"{system}:{sys.base_prefix}/lib", python)
    return python


def main():
    debian, wanted = cached("debian-rocm", unpack), real.releases(RELEASE, "7.2")
    honour_runpaths(debian)
    with tempfile.TemporaryDirectory() as scratch:
        venv, stubs = Path(scratch, "venv"), Path(scratch, "stubs")
        python = python_on(debian / "system" / MULTIARCH, venv)
        real.mock(Path(scratch, "mock"), "7.2.0", wanted)
        (stubs / "lib").mkdir(parents=True)
        shutil.copy(Path(scratch, "mock/lib/librocprofiler-sdk.so.1"), stubs / "lib")
        wheels = real.wheelhouse(Path(scratch, "wheels"), wanted)
        options = ["--prefix", venv, "--rocm", debian / "rocm/usr", "--rocm", stubs]
        print(helper(wheels, *options, python=python).text)
        code = "import jax; print(jax.devices())"
        done = run(python, "-c", code, env=environment(JAX_PLATFORMS="rocm"), ok=None)
    print("\n".join(line for line in done.text.splitlines() if re.search("[Dd]evice", line)))
    return not re.search("RocmDevice|NoDevice|No visible GPU devices", done.text)


if __name__ == "__main__":
    sys.exit(main())
