"""A stand-in for what XLA's Bazel rules do with a build's folders and variables.

The stand-in build.py imports this. Each fault is one that the real rules have shown or state.
"""

import os
import re
import subprocess
from pathlib import Path

HEADERS = """rocm-core/rocm_version.h hip/hip_version.h miopen/version.h rocrand/rocrand_version.h
rocblas/internal/rocblas-version.h rocfft/rocfft-version.h hipfft/hipfft-version.h
roctracer/roctracer.h hipsparse/hipsparse-version.h hipsolver/internal/hipsolver-version.h
rocsolver/rocsolver-version.h"""
LIBRARIES = """amdhip64 rocblas hiprand MIOpen rccl hipsparse roctracer64 rocsolver hipsolver
hipblas hipfft rocrand hipblaslt"""
PARTS = "lib/llvm/bin/ld.lld llvm/bin/clang amdgcn/bitcode/ocml.bc .info/version"

NVIDIA = {
    "CUDA": "bin/nvcc nvvm/libdevice include/cuda.h include/cupti.h lib/libcudart* lib/libcupti*",
    "CUDNN": "include/cudnn.h lib/libcudnn.*",
    "NCCL": "include/nccl.h lib/libnccl.*",
}


def require(condition, complaint):
    """Fail as the real pair does: Bazel's reason first, and far below it build.py's traceback."""
    if not condition:
        print(f"\x1b[31m\x1b[1mERROR: \x1b[0m{complaint}")
        print("INFO: Elapsed time\n" * 30, flush=True)
        raise RuntimeError("Command failed with return code 1")


def values(options, prefix):
    return [option[len(prefix) :] for option in options if option.startswith(prefix)]


def configure_rocm(rocm):
    """Check the tree as the configure step does, and return ROCm's major."""
    for header in HEADERS.split():
        require((rocm / "include" / header).is_file(), f"{rocm} has no {header}")
    for stem in LIBRARIES.split():
        require(any(rocm.glob(f"lib/lib{stem}.so*")), f"{rocm} has no lib{stem}")
    for part in PARTS.split():
        require((rocm / part).is_file(), f"{rocm} has no {part}")
    return re.search(r"MAJOR (\d+)", (rocm / "include" / HEADERS.split()[0]).read_text()).group(1)


def _start_hipcc(release, env):
    """The toolchain pastes variables in front of hipcc, in a shell command."""
    names = ["HIP_CLANG_PATH", "DEVICE_LIB_PATH", "HCC_AMDGPU_TARGET", "HIP_PLATFORM"]
    if release in ((0, 10, 2), (0, 11, 0)):
        pasted = [f"{n}={env[n]}" for n in [*names, "HIPCC_LINK_FLAGS_APPEND"] if env.get(n)]
    else:
        pasted = [f'{n}="{env[n]}"' for n in [*names, "HIPCC_COMPILE_FLAGS_APPEND"] if env.get(n)]
    done = subprocess.run(" ".join([*pasted, "true"]), shell=True, capture_output=True, text=True)
    require(done.returncode == 0, f"Compiling solver.cu.cc failed\n{done.stderr}")


def compile_for_rocm(release, plan, env):
    """As an unpatched Bazel would, which compares the paths of headers as text."""
    _start_hipcc(release, env)
    rocm = os.path.realpath(plan["rocm_path"])
    declared = os.path.dirname(plan["clang"]) if plan["clang"] else f"{rocm}/llvm/bin"
    used = env.get("HIP_CLANG_PATH", f"{plan['rocm_path']}/lib/llvm/bin")
    require(used == declared, f"absolute path inclusion(s) found: {used}/../lib/clang")
    require(Path(used, "clang++").exists(), f"{used}/clang++: not found")
    if release < (0, 9, 2):  # later, rocm.bazelrc replaces the variable
        for folder in re.findall(r"-isystem (\S+)", env.get("HIPCC_COMPILE_FLAGS_APPEND", "")):
            require(folder.startswith(rocm), f"absolute path inclusion(s) found: {folder}")
    bitcode = env.get("DEVICE_LIB_PATH", f"{rocm}/amdgcn/bitcode")
    require(Path(bitcode, "ocml.bc").exists(), f"cannot find ROCm device library in {bitcode}")


def link_for_rocm(release, plan):
    """On a system with no gold. Clang finds the lld beside it; GCC must be shown one."""
    for option in ("--linkopt=", "--host_linkopt="):
        flags = values(plan["options"], option)
        linker = ["gold" if release <= (0, 10, 1) else "lld", *values(flags, "-fuse-ld=")][-1]
        folders = [os.path.dirname(plan["clang"])] if plan["clang"] else values(flags, "-B")
        found = any(Path(folder, f"ld.{linker}").exists() for folder in folders)
        require(found, f"Linking failed: invalid linker name in argument '-fuse-ld={linker}'")


def configure_cuda(options):
    for name, wanted in NVIDIA.items():
        for folder in values(options, f"--repo_env=LOCAL_{name}_PATH="):
            for pattern in wanted.split():
                found = any(path.exists() for path in Path(folder).glob(pattern))
                require(found, f"{folder}/{pattern} doesn't exist")
