"""ROCm prefixes of stub libraries. With mock_hip.c, XLA sees one gfx90a and compiles for it."""

import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from spack_repo.jax_rocm.common import versions
from spack_repo.jax_rocm.toolkit import components

#: Stands in for Clang, which Spack runs to find out its libc.
GCC = shutil.which("gcc")
MOCK_HIP = Path(__file__).with_name("mock_hip.c").read_text()

#: Notes the call, and hands XLA's object file back as it is.
LINKER = """#!/bin/sh
echo "$@" > "$0.called"
for word; do
    case $word in *.o) object=$word ;; esac
    [ "$last" != -o ] || output=$word
    last=$word
done
/bin/cp "$object" "$output"
"""

#: The library that defines a symbol. The first match wins.
OWNERS = {
    "hipblasLt|_Z.*hipblaslt": "hipblaslt",
    **{name: name for name in ("hipblas", "hipfft", "hipsolver", "hipsparse", "hiprtc")},
    **{name: name for name in ("rocblas", "rocsolver", "rocsparse")},
    "miopen": "MIOpen",
    "nccl": "rccl",
    "rocprofiler_register": "rocprofiler-register",
    "rocprofiler": "rocprofiler-sdk",
    "roctx": "roctx64",
    "roctracer": "roctracer64",
    "amdsmi": "amd_smi",
    "rsmi": "rocm_smi64",
    "hsa_": "hsa-runtime64",
    "_*hip": "amdhip64",
    "numa_|mbind": "rocm_sysdeps_numa",
    "drm": "rocm_sysdeps_drm",
    "amdgpu_": "rocm_sysdeps_drm_amdgpu",
}

#: In every real ROCm 7 and 10, and so in a mock, unless a wheel asks for another version of one.
USUAL = """libamdhip64.so.7 librocblas.so.5 libhsa-runtime64.so.1 libamd_comgr.so.3 libhiprtc.so.7
librocm-core.so.1 librocsparse.so.1 librocfft.so.0 librocrand.so.1 libhiprand.so.1 libhipblas.so.3
libhipsparselt.so.0 libroctracer64.so.4 libroctx64.so.4 librocprofiler-register.so.0 librccl.so.1
librocm_smi64.so.1 libMIOpen.so.1 libhipblaslt.so.1 libhipfft.so.0 libhipsolver.so.1 libnuma.so.1
libhipsparse.so.4 librocsolver.so.0 librocprofiler-sdk.so.1 libamd_smi.so.26"""

#: What the wheels of JAX 0.7.1 link beyond those.
LINKED_BY_0_7_1 = """libhipfftw.so libhipsolver_fortran.so.1 librocprofiler-sdk-attach.so.1
librocprofiler-sdk-rocpd.so.1 librocprofiler-sdk-roctx.so.1 libhiprtc-builtins.so.7"""

#: Where ROCm 6 differs.
OF_ROCM_6 = "librocblas.so.4 libhipblaslt.so.0 libhipsolver.so.0 libhipsparse.so.1"


def _output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def imports_of(libraries, by_name=False):
    """The sonames and symbols that some libraries import. Old ones ask for some `by_name`."""
    needed, symbols = set(), set()
    for library in libraries:
        needed.update(re.findall(r"NEEDED.*\[(.*)\]", _output("readelf", "-dW", library)))
        symbols.update(line.split()[-1] for line in _output("nm", "-Du", library).splitlines())
        names = (
            re.findall(
                rb"\0((?:hip|miopen)[A-Z]\w+|(?:rocblas_|hipblasLt)\w+)(?=\0)",
                Path(library).read_bytes(),
            )
            if by_name
            else []
        )
        symbols.update(name.decode() for name in names)
    return sorted(name for name in needed if components.owner(name)), sorted(symbols)


def _source(symbols, is_hip):
    source, seen = MOCK_HIP if is_hip else "", set()
    versioned = {name for name, version in symbols if version}
    for i, (name, version) in enumerate(sorted(symbols)):
        if not version and name in versioned:
            continue
        result = f"mock_{name}(a, b, c)" if f"mock_{name}(" in source else "0"
        if name.endswith(("String", "ErrorName")):
            result = '(long)"stub"'
        if version:
            source += f'__asm__(".symver f{i},{name}{"@" if name in seen else "@@"}{version}");\n'
            seen.add(name)
        else:
            source += f'long f{i}(long, long, long) __asm__("{name}");\n'
        source += f"long f{i}(long a, long b, long c) {{ return {result}; }}\n"
    return source


def compile_stub(path, symbols, links):
    path.parent.mkdir(parents=True, exist_ok=True)
    script = path.with_name(f"{path.name}.map")
    script.write_text(
        "".join(f"{v} {{}};" for v in {v for _, v in symbols if v}) or "{global:*;};"
    )
    options = ["-Xlinker", f"--version-script={script}", f"-Wl,-soname,{path.name},--no-as-needed"]
    subprocess.run(
        ["gcc", "-w", "-shared", "-fPIC", *options, *links, "-xc", "-", "-o", path],
        input=_source(symbols, "amdhip64" in path.name),
        text=True,
        check=True,
    )
    script.unlink()


def add_llvm(top):
    for program in ("clang", "clang++", "ld.lld"):
        path = top / "lib/llvm/bin" / program
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(LINKER if program == "ld.lld" else f'#!/bin/sh\nexec {GCC} "$@"\n')
        path.chmod(0o755)
    (top / "llvm").symlink_to("lib/llvm")
    (top / "amdgcn/bitcode").mkdir(parents=True)
    (top / "amdgcn/bitcode/ocml.bc").touch()


def build(folder, version, needed=(), symbols=("hipInit", "rocblas_create_handle"), split=False):
    """A ROCm that satisfies those imports. Returns the prefix of each Spack package in it."""

    def prefix(package):
        return folder / package if split else folder

    if version.startswith("6."):
        needed = [*needed, *OF_ROCM_6.split()]
    asked = set(map(components.stem, needed))
    sonames = {*needed, *(name for name in USUAL.split() if components.stem(name) not in asked)}
    exports = {}
    for name, _, symbol_version in (symbol.partition("@") for symbol in symbols):
        owner = next((stem for pattern, stem in OWNERS.items() if re.match(pattern, name)), "")
        if owner == "rocm_sysdeps_numa" and owner not in asked:
            owner = "numa"
        exports.setdefault(owner, set()).add((name, symbol_version))

    def make(soname, links):
        inside = "lib/rocm_sysdeps/lib" if "sysdeps" in soname else "lib"
        path = prefix(components.owner(soname)) / inside / soname
        compile_stub(path, exports.get(components.stem(soname), set()), links)
        if version.startswith("6."):  # its first wheel opens them by their bare names
            path.with_name(f"lib{components.stem(soname)}.so").symlink_to(soname)
        return path

    # As in real ROCm, the maths libraries link HIP and rocBLAS. The kernel modules rely on that.
    base = []
    for stem in ("amdhip64", "rocblas"):
        base += [make(name, base) for name in sonames if components.stem(name) == stem]
    rest = sonames - {path.name for path in base}
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda name: make(name, [] if "numa" in name else base), rest))

    major, minor, patch = (*versions.numbers(version), 0, 0)[:3]
    parts = {"MAJOR": major, "MINOR": minor, "PATCH": patch}
    header = "".join(f"#define ROCM_VERSION_{part} {n}\n" for part, n in parts.items())
    for package, component in components.ROCM.items():
        if component.marker:
            path = prefix(package) / component.marker
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(header if package == "rocm-core" else "")
    add_llvm(prefix("llvm-amdgpu"))
    (prefix("rocm-core") / ".info").mkdir()
    (prefix("rocm-core") / ".info/version").write_text(f"{version}\n")
    return {package: prefix(package) for package in [*components.ROCM, "numactl"]}
