"""Debian's ROCm, unpacked with no root, beside the newer glibc that it was built for."""

import re
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from spack_jax.host import activity, process
from spack_repo.jax_rocm.common.errors import JaxSetupError
from spack_repo.jax_rocm.toolkit.version_files import stated_version
from support import CACHE, layouts

RELEASE = "7.2.4"
PACKAGES = """libamdhip64-7 librocblas5 libhipblas3 libhipblaslt1 libmiopen1 librccl1 libhipfft0
libhipsolver1 libhipsparse4 librocm-core1 librocrand1 libroctx64-4 librocprofiler-register-0
lld-22 rocm-device-libs-21"""
#: Only to compile against, so what it depends on is not fetched.
HEADERS = "libamdhip64-dev"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"

FOLDER = CACHE / "debian-2"
#: ROCm lies apart from the rest, so that only a wheel's own RPATH can lead to it.
ROCM = FOLDER / "rocm/usr"
ROCM_LIBRARIES = ROCM / "lib/x86_64-linux-gnu"
SYSTEM_LIBRARIES = FOLDER / "system/usr/lib/x86_64-linux-gnu"
LLVM = SYSTEM_LIBRARIES / "libLLVM-22.so"


def patchelf(*arguments: "str | Path") -> None:
    program = Path(sys.executable).with_name("patchelf")
    process.run([program, *arguments], "patchelf failed", "run this through scripts/dev")


def run_on_new_glibc(program: Path, *library_folders: Path) -> None:
    patchelf("--set-interpreter", SYSTEM_LIBRARIES / "ld-linux-x86-64.so.2", program)
    folders = ":".join(map(str, (SYSTEM_LIBRARIES, *library_folders)))
    patchelf("--force-rpath", "--set-rpath", folders, program)


def _mirror() -> str:
    """The one that this machine's apt uses."""
    fault, cure = "found no Debian mirror", "run this on Debian or in its container"
    listing = ["apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)"]
    for uri in process.run(listing, fault, cure).split():
        if uri.endswith("/debian/"):
            return uri
    raise JaxSetupError(fault, cure)


def _download(state: Path) -> list[Path]:
    """With an apt state of its own, in which nothing is installed."""
    mirror, suites = _mirror(), ("sid", "experimental")
    sources = "".join(f"deb [signed-by={KEYRING}] {mirror} {suite} main\n" for suite in suites)
    layouts.write(state, {"sources.list": sources, "status": ""})
    for folder in ("lists/partial", "archives/partial"):
        (state / folder).mkdir(parents=True)
    settings = {
        "Dir::Etc::SourceList": state / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State": state,
        "Dir::State::status": state / "status",
        "Dir::Cache": state,
    }
    apt = ["apt-get", "-qy", *(f"-o{name}={value}" for name, value in settings.items())]
    fetch = ["install", "--download-only", "--no-install-recommends", "-t", "experimental"]
    fault = "cannot download Debian's ROCm"
    cure = "check apt's mirror and the disk; if Debian has renamed a package, update PACKAGES"
    process.run([*apt, "update"], fault, cure)
    process.run([*apt, *fetch, *PACKAGES.split()], fault, cure)
    headers = [*apt, "download", "-t", "experimental", HEADERS]
    process.run(headers, fault, cure, cwd=str(state / "archives"))
    return sorted(state.glob("archives/*.deb"))


def _unpack(package: Path) -> None:
    is_rocm = re.match(r"lib(roc|hip|amd|hsa|miopen|rccl)|lld|rocm", package.name)
    command = ["dpkg-deb", "-x", package, FOLDER / ("rocm" if is_rocm else "system")]
    process.run(command, f"cannot unpack {package.name}", "it needs 5 GB; free some space")


def _move_out_of_usr() -> None:
    """Debian's files expect the loader's default folders. These changes make up for those."""
    # A RUNPATH switches off the RPATH of whoever loads the library, and these lead nowhere.
    for library in (ROCM_LIBRARIES / "libMIOpen.so.1", ROCM_LIBRARIES / "libhipblaslt.so.1", LLVM):
        patchelf("--remove-rpath", library.resolve())
    # JAX 0.9.2 opens hipFFT at run time, and then lends it no RPATH by which to find rocFFT.
    patchelf("--force-rpath", "--set-rpath", "$ORIGIN", ROCM_LIBRARIES / "libhipfft.so.0")
    for program in (ROCM / "lib/llvm-22/bin/lld", *ROCM_LIBRARIES.glob("rocfft/*/*_rtc_helper")):
        run_on_new_glibc(program, ROCM_LIBRARIES)


def _add_amds_names() -> None:
    links = {
        # Older JAX runs the linker from where AMD puts it.
        ROCM / "lib/llvm/bin": "../llvm-22/bin",
        ROCM / "llvm": "lib/llvm",
        # Opened by this bare name, which only Debian's -dev package has.
        ROCM_LIBRARIES / "libhsa-runtime64.so": "libhsa-runtime64.so.1",
        # Debian gives it another soname.
        ROCM_LIBRARIES / "librocm_smi64.so.1": "librocm_smi64.so.7",
    }
    for link, target in links.items():
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(target)


def install() -> None:
    """Fill FOLDER, which is empty."""
    with tempfile.TemporaryDirectory(dir=FOLDER) as state, ThreadPoolExecutor(2) as pool:
        with activity.step("downloading Debian's ROCm, about 2 GB"):
            packages = _download(Path(state))
        with activity.step("unpacking it"):
            list(pool.map(_unpack, packages))
    found = stated_version("rocm", str(ROCM))
    if found != RELEASE:
        shutil.rmtree(FOLDER)
        raise JaxSetupError(
            f"Debian now has ROCm {found}, and the emulator was made for {RELEASE}",
            f"update RELEASE and PACKAGES in {__file__}, and run tests/gpu",
        )
    _move_out_of_usr()
    _add_amds_names()
