"""What a ROCm wheel's libraries say of themselves."""

import mmap
import re
import struct
import tempfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import zstandard
from elftools.elf.elffile import ELFFile

from spack_repo.jax_rocm.common.installed import is_shared_library
from spack_repo.jax_rocm.install_wheels.archive import Wheel
from spack_repo.jax_rocm.install_wheels.elf import Library
from spack_repo.jax_rocm.toolkit import components

#: XLA's dso_loader.cc opens these by their bare names, so DT_NEEDED does not show them.
_OPENED = ["MIOpen", "hipblaslt", "hipfft", "hipsolver", "hipsparse"]
_OPENED += ["rocblas", "rocrand", "rocsolver", "roctracer64"]

# Clang's ClangOffloadBundler.rst describes both forms of bundle.
_BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__"
_COMPRESSED = re.compile(rb"CCOB([\x01-\x03])\x00([\x00\x01])\x00")
_COMPRESSED_HEADER_BYTES = {1: 20, 2: 24, 3: 32}
_HEAD_BYTES = 1 << 14


@dataclass
class Binaries:
    links: set[str] = field(default_factory=set)
    opens: set[str] = field(default_factory=set)
    targets: set[str] = field(default_factory=set)
    #: The ROCm releases whose compiler left its mark.
    stamps: set[str] = field(default_factory=set)


def _bundle_heads(data: mmap.mmap, start: int, end: int) -> Iterator[bytes]:
    for match in re.compile(_BUNDLE).finditer(data, start, end):
        yield data[match.start() : match.start() + _HEAD_BYTES]
    for match in _COMPRESSED.finditer(data, start, end):
        data.seek(match.start() + _COMPRESSED_HEADER_BYTES[match.group(1)[0]])
        packed = data.read(1 << 20)
        try:
            if match.group(2) == b"\0":
                yield zlib.decompressobj().decompress(packed, _HEAD_BYTES)
            else:
                yield zstandard.ZstdDecompressor().stream_reader(packed).read(_HEAD_BYTES)
        except (zlib.error, zstandard.ZstdError):
            continue  # the magic number, met by chance in packed data


def _targets(head: bytes) -> Iterator[str]:
    """A bundle lists its entries as an offset, a size and a counted name."""
    position = len(_BUNDLE) + 8
    count = int.from_bytes(head[len(_BUNDLE) : position], "little")
    while count and head.startswith(_BUNDLE) and position + 24 < len(head):
        (length,) = struct.unpack_from("<Q", head, position + 16)
        name = head[position + 24 : position + 24 + length].decode("ascii", "replace")
        yield from re.findall(r"amdhsa--?(gfx[0-9a-z-]+)", name)
        position, count = position + 24 + length, count - 1


def _read(path: Path, found: Binaries) -> None:
    found.links.update(n for n in Library(path).needed if not components.is_c_runtime(n))
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as data:
        elf: Any = ELFFile(stream)
        spans = {
            s.name: (s["sh_offset"], s["sh_offset"] + s["sh_size"]) for s in elf.iter_sections()
        }
        comment = data[slice(*spans.get(".comment", (0, 0)))].decode("ascii", "replace")
        found.stamps.update(re.findall(r"roc-(\d+\.\d+\.\d+)", comment))
        for head in _bundle_heads(data, *spans.get(".hip_fatbin", (0, 0))):
            found.targets.update(_targets(head))
        rodata = spans.get(".rodata", (0, 0))
        opened = [stem for stem in _OPENED if data.find(f"\0{stem}\0".encode(), *rodata) >= 0]
        # One or two of the words also turn up as labels. A loader has them all.
        if len(opened) > len(_OPENED) // 2:
            found.opens.update(f"lib{stem}.so" for stem in opened)


def survey(wheel: Wheel, found: Binaries) -> None:
    """Add what one wheel's libraries link, open and were built for."""
    with wheel.open() as archive, tempfile.TemporaryDirectory() as scratch:
        members = [name for name in archive.namelist() if is_shared_library(name)]
        for member in members:
            path = Path(archive.extract(member, scratch))
            _read(path, found)
            path.unlink()
    found.links -= {Path(member).name for member in members}
