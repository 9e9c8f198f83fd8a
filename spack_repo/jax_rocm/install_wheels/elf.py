"""Reads what a shared library needs, and sets where it looks."""

import os
import re
import shutil
import struct
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from ..common import JaxSetupError
from ..common.required_tools import FAULTY_PATCHELF

#: Starts an entry of a search path that is relative to the library.
ORIGIN = re.compile(r"\$(ORIGIN|\{ORIGIN\})(/|$)")

_DT_RPATH = 15


@dataclass(frozen=True)
class _SearchPath:
    """A DT_RPATH or DT_RUNPATH entry, with the file offsets of its tag and of its text."""

    is_runpath: bool
    text: bytes
    tag_offset: int
    text_offset: int


def _read_string(stream: BinaryIO, offset: int) -> bytes:
    stream.seek(offset)
    return stream.read(1 << 16).partition(b"\0")[0]


class Library:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.soname = path.name
        self.needed: list[str] = []
        self._search_paths: list[_SearchPath] = []
        try:
            with path.open("rb") as stream:
                self._read(stream)
        except (ELFError, TypeError, ValueError) as error:
            raise JaxSetupError(
                f"{path.name} is not a whole shared library: {error}",
                "download or build its wheel again",
            ) from None
        #: The entries of its RPATH or RUNPATH, as it came.
        self.search_path = [
            entry for each in self._search_paths for entry in os.fsdecode(each.text).split(":")
        ]

    def _read(self, stream: BinaryIO) -> None:
        elf: Any = ELFFile(stream)
        tag_format = ("<" if elf.little_endian else ">") + ("q" if elf.elfclass == 64 else "i")
        self._rpath_tag = struct.pack(tag_format, _DT_RPATH)
        for segment in elf.iter_segments("PT_DYNAMIC"):
            _, strings = segment.get_table_offset("DT_STRTAB")
            for index, tag in enumerate(segment.iter_tags()):
                if tag.entry.d_tag == "DT_NEEDED":
                    self.needed.append(tag.needed)
                elif tag.entry.d_tag == "DT_SONAME":
                    self.soname = tag.soname
                elif tag.entry.d_tag in ("DT_RPATH", "DT_RUNPATH"):
                    text_offset = strings + tag.entry.d_val
                    tag_offset = segment["p_offset"] + index * 2 * len(self._rpath_tag)
                    text = _read_string(stream, text_offset)
                    is_runpath = tag.entry.d_tag == "DT_RUNPATH"
                    self._search_paths.append(
                        _SearchPath(is_runpath, text, tag_offset, text_offset)
                    )

    def undefined_symbols(self) -> list[str]:
        with self.path.open("rb") as stream:
            elf: Any = ELFFile(stream)
            symbols = (
                s for table in elf.iter_sections("SHT_DYNSYM") for s in table.iter_symbols()
            )
            return [symbol.name for symbol in symbols if symbol["st_shndx"] == "SHN_UNDEF"]

    def symbol_versions(self) -> list[str]:
        """List the versions that it needs of other libraries, such as `GLIBC_2.34`."""
        with self.path.open("rb") as stream:
            elf: Any = ELFFile(stream)
            tables = elf.iter_sections("SHT_GNU_verneed")
            return [v.name for table in tables for _, of in table.iter_versions() for v in of]

    def link(self, soname: str) -> None:
        """Call it after `set_rpath`, whose offsets it moves."""
        self._patchelf("--add-needed", soname)

    def set_rpath(self, folders: list[str]) -> None:
        """Replace every search path by one RPATH. Unlike RUNPATH, dependencies inherit it."""
        rpath = ":".join(folders)
        if not self._overwrite(os.fsencode(rpath)):
            if len(self._search_paths) > 1:
                self._patchelf("--remove-rpath")
            self._patchelf("--force-rpath", "--set-rpath", rpath)

    def set_search_path(self, folders: list[str]) -> None:
        """Replace its search path. An RPATH stays one, and any other becomes a RUNPATH."""
        kinds = {each.is_runpath for each in self._search_paths}
        if not folders or len(kinds) > 1:
            self._patchelf("--remove-rpath")
        if folders:
            kind = ["--force-rpath"] if kinds == {False} else []
            self._patchelf(*kind, "--set-rpath", ":".join(folders))

    def _overwrite(self, rpath: bytes) -> bool:
        """Write over the old path if it has room, which spares rewriting half a gigabyte."""
        if len(self._search_paths) != 1:
            return False
        (old,) = self._search_paths
        # The linker may have let a symbol share the old text's tail, but no symbol has a slash.
        room = old.text.rfind(b"/") + 1
        if len(rpath) >= room:
            return False
        with self.path.open("r+b") as stream:
            stream.seek(old.text_offset)
            stream.write(rpath.ljust(room, b"\0"))
            stream.seek(old.tag_offset)
            stream.write(self._rpath_tag)
        return True

    def _patchelf(self, *arguments: str) -> None:
        result = subprocess.run(
            [_find_patchelf(), *arguments, self.path],
            capture_output=True,
            text=True,
            errors="replace",
        )
        if result.returncode:
            raise JaxSetupError(
                f"patchelf could not bind {self.path.name}",
                result.stderr.strip() or f"it ended with status {result.returncode}",
                "it needs free memory and disk of twice the library's size",
            )


def _find_patchelf() -> str:
    beside_python = os.path.dirname(sys.executable)
    for folder in (*os.get_exec_path(), beside_python):
        patchelf = shutil.which("patchelf", path=folder)
        if patchelf:
            said = subprocess.check_output([patchelf, "--version"], text=True)
            if FAULTY_PATCHELF not in said.split():
                return patchelf
    raise JaxSetupError(
        f"found no patchelf, or only the faulty {FAULTY_PATCHELF}",
        "install one: `pip install patchelf`",
    )
