"""Builds the emulator, and a Python that has it loaded."""

import hashlib
import os
import shlex
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from spack_jax.host import activity, process
from spack_jax.host.interpreter import host_platform
from spack_repo.jax_rocm.common import files, locks
from spack_repo.jax_rocm.common.errors import JaxSetupError
from support import CACHE, cached, layouts

from . import debian, stubs, topology

SOURCES = Path(__file__).parent
FOLDER = CACHE / "emulator"
LIBRARY = FOLDER / "libemulator.so"
ACTIVATE = FOLDER / "activate"

_FLAGS = [
    *("-O2", "-fPIC", "-Wall", "-Wextra", "-Werror"),
    "-ffp-contract=off",  # a * b + c must round twice, as v_mad_f32 does
    "-U_FORTIFY_SOURCE",  # which would define some of the functions that files.c does
    f'-DLLVM_LIBRARY="{debian.LLVM}"',
]
_COMPILERS = {".c": ["gcc", "-std=gnu2x"], ".cpp": ["g++", "-std=c++20", "-fvisibility=hidden"]}

_VARIABLES = {
    "ROCM_PATH": str(debian.ROCM),
    # Timing dozens of kernels for each product would take minutes here.
    "XLA_FLAGS": "--xla_gpu_autotune_level=0",
    "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    # Debian's MIOpen lacks the sources of its assembly kernels.
    "MIOPEN_DEBUG_GCN_ASM_KERNELS": "0",
    "MIOPEN_USER_DB_PATH": str(FOLDER / "miopen"),
    "MIOPEN_CUSTOM_CACHE_DIR": str(FOLDER / "miopen"),
    "NCCL_SOCKET_IFNAME": "lo",
}


def variables() -> dict[str, str]:
    """With these, `python3` sees the GPU, and so does every venv that is made from it."""
    return {**_VARIABLES, "PATH": f"{FOLDER}/python/bin:{os.environ['PATH']}"}


def _write_activate() -> None:
    lines = [f"export {name}={shlex.quote(value)}\n" for name, value in _VARIABLES.items()]
    lines.append(f'export PATH={shlex.quote(f"{FOLDER}/python/bin")}:"$PATH"\n')
    ACTIVATE.write_text("".join(lines))


def _compile(command: list["str | Path"]) -> None:
    process.run(command, "the emulator does not compile", "it needs gcc and g++ 12 or newer")


def compile_library(library: Path, topology_folder: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        # kfd_ioctl.h includes this only for the kernel's types, and not every system has it.
        layouts.write(Path(scratch), {"drm/drm.h": "#include <linux/types.h>\n"})

        def compile_one(source: Path) -> Path:
            output = Path(scratch, f"{source.stem}.o")
            flags = [*_FLAGS, f"-I{scratch}", f'-DTOPOLOGY_FOLDER="{topology_folder}"']
            _compile([*_COMPILERS[source.suffix], *flags, "-c", source, "-o", output])
            return output

        objects = pool.map(compile_one, [p for p in SOURCES.glob("*/*") if p.suffix in _COMPILERS])
        _compile(["g++", "-shared", *objects, "-ldl", "-pthread", "-o", library])


def _copy_python() -> None:
    """This Python, but on Debian's newer glibc, and with the emulator loaded before libc."""
    base, python = Path(sys.base_prefix), FOLDER / "python/bin/python3"
    python.parent.mkdir(parents=True)
    shutil.copy(Path(sys.executable).resolve(), python)
    python.with_name("python").symlink_to(python.name)
    for folder in ("lib", "include"):
        (FOLDER / "python" / folder).symlink_to(base / folder)
    debian.run_on_new_glibc(python, base / "lib")
    for library in ("libstdc++.so.6", LIBRARY):
        debian.patchelf("--add-needed", library, python)


def _fingerprint() -> str:
    paths = sorted(p for p in SOURCES.rglob("*") if p.suffix in (".py", ".h", *_COMPILERS))
    inputs = [sys.base_prefix, *map(files.sha256, paths)]
    return hashlib.sha256(repr(inputs).encode()).hexdigest()


def is_set_up() -> bool:
    return debian.FOLDER.with_suffix(".ready").exists()


def set_up() -> None:
    """Download once, and build again whenever the sources have changed."""
    if host_platform() != "linux-x86_64":
        raise JaxSetupError("the emulator needs Linux on x86_64", "as JAX's ROCm wheels do")
    cached(debian.FOLDER.name, lambda folder: debian.install())
    built_from, fingerprint = FOLDER / "built-from", _fingerprint()
    with locks.locked(CACHE / f".{FOLDER.name}"):
        if not built_from.exists() or built_from.read_text() != fingerprint:
            with activity.step("building the emulator"):
                shutil.rmtree(FOLDER, ignore_errors=True)
                topology.write(FOLDER / "topology")
                stubs.write(debian.ROCM_LIBRARIES)
                compile_library(LIBRARY, FOLDER / "topology")
                _copy_python()
                _write_activate()
            built_from.write_text(fingerprint)
