"""Small but real wheels, with real ELF libraries. The stand-in build.py imports this too."""

import base64
import functools
import hashlib
import platform
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

CP = f"cp3{sys.version_info[1]}"
LINUX = f"manylinux_2_27_{platform.machine()}"
HIP = ("libamdhip64.so.7",)
#: The least with which a plugin and a pjrt find a ROCm from pip.
FOR_PIP = ":".join(
    f"$ORIGIN/{up}/{folder}/lib"
    for up in ("..", "../..")
    for folder in ("rocm", "_rocm_sdk_core", "_rocm_sdk_libraries")
)
_GPU_PATH = f"{FOR_PIP}:/opt/rocm/lib"


@functools.lru_cache(maxsize=None)
def library(needs=(), calls=(), rpath="$ORIGIN/../rocm:/opt/rocm/lib"):
    """A shared library that links some sonames and calls some functions."""
    source = "".join(f"void {name}(void);" for name in calls)
    source += f"void entry(void) {{ {''.join(f'{name}();' for name in calls)} }}"
    with tempfile.TemporaryDirectory() as scratch:

        def build(name, text, *options):
            command = ["gcc", "-shared", "-fPIC", "-Wl,--no-as-needed", *options, "-xc", "-"]
            subprocess.run([*command, "-o", name], input=text, text=True, check=True, cwd=scratch)

        for soname in needs:
            build(soname, "", f"-Wl,-soname,{soname}")
        search = [f"-Wl,-rpath,{rpath}"] if rpath else []
        build("result.so", source, *needs, *search)
        return Path(scratch, "result.so").read_bytes()


@functools.lru_cache(maxsize=None)
def needing(version):
    """A shared library that needs one symbol version, such as `GLIBC_2.34`, and no other."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "versions").write_text(f"{version} {{ f; }};")
        for name, text, option in (
            ("libf.so", "void f(void) {}", "-Wl,--version-script=versions"),
            ("result.so", "void f(void); void entry(void) { f(); }", "-l:libf.so"),
        ):
            command = ["gcc", "-shared", "-fPIC", "-nostdlib", "-xc", "-", "-L.", option]
            subprocess.run([*command, "-o", name], input=text, text=True, check=True, cwd=scratch)
        return Path(scratch, "result.so").read_bytes()


def _row(name, data):
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def wheel(
    folder, name, version, tag="py3-none-any", contents=None, headers=(), swapped=None, level=1
):
    """`swapped` gives files other bytes than their RECORD says."""
    info = f"{name}-{version}.dist-info"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", *headers]
    contents = {
        **(contents or {f"{name}/__init__.py": f'__version__ = "{version}"\n'}),
        f"{info}/METADATA": "\n".join(metadata) + "\n",
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n",
    }
    contents = {k: v.encode() if isinstance(v, str) else v for k, v in contents.items()}
    record = "".join(_row(*item) for item in contents.items()) + f"{info}/RECORD,,\n"
    Path(folder).mkdir(parents=True, exist_ok=True)
    path = Path(folder, f"{name}-{version}-{tag}.whl")
    with zipfile.ZipFile(path, "w") as archive:
        for member, data in {**contents, **(swapped or {}), f"{info}/RECORD": record}.items():
            archive.writestr(zipfile.ZipInfo(member), data, zipfile.ZIP_DEFLATED, level)
    return path


def damage(path, member="jaxlib/libjax.so"):
    """Change a byte in a library's comment. Its CRC is right, and it still loads."""
    with zipfile.ZipFile(path) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    assert b"GCC: " in contents[member]
    contents[member] = contents[member].replace(b"GCC: ", b"GCC; ", 1)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in contents.items():
            archive.writestr(name, data)


def jax(folder, version):
    return wheel(folder, "jax", version, headers=[f"Requires-Dist: jaxlib<={version},>={version}"])


def jaxlib(folder, version, python=CP, extra=None):
    contents = {"jaxlib/__init__.py": "", "jaxlib/libjax.so": library(), **(extra or {})}
    return wheel(folder, "jaxlib", version, f"{python}-{python}-{LINUX}", contents)


def plugin(folder, version, gpu="rocm7", python=CP, needs=HIP, calls=(), extra=None, pjrt=None):
    name = f"jax_{gpu}_plugin"
    contents = {
        f"{name}/version.py": "",
        f"{name}/_solver.so": library(needs, calls, _GPU_PATH),
        **(extra or {}),
    }
    headers = [f"Requires-Dist: jax-{gpu}-pjrt=={pjrt or version}"]
    return wheel(folder, name, version, f"{python}-{python}-{LINUX}", contents, headers)


def pjrt(folder, version, gpu="rocm7", needs=HIP, calls=(), extra=None):
    inside = f"jax_plugins/xla_{gpu}"
    runtime = library(needs, calls, _GPU_PATH)
    contents = {f"{inside}/__init__.py": "", f"{inside}/xla_plugin.so": runtime}
    return wheel(
        folder, f"jax_{gpu}_pjrt", version, f"py3-none-{LINUX}", {**contents, **(extra or {})}
    )


def release(folder, version, gpu="rocm7", local=""):
    """All four wheels. Returns the folder."""
    jax(folder, version)
    jaxlib(folder, version)
    plugin(folder, version + local, gpu, calls=("hipInit",))
    pjrt(folder, version + local, gpu, calls=("hipInit",))
    return folder


def add_kernel_modules(site):
    """Give an installed jaxlib the modules in which the doctor looks for GPU kernels."""
    for name in ("gpu_solver", "gpu_linalg", "gpu_prng", "gpu_sparse"):
        Path(site, "jaxlib", f"{name}.py").touch()
