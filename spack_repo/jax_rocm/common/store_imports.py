"""Finds modules in folders that do not change, from one listing of each.

For each import Python asks the file system whether each folder on its path has changed, and then
whether the file is a file. On a parallel file system those calls are the cost, times the ranks.

A venv's .pth file holds this text, so it imports as little as it can.
"""

import os
import sys
from importlib import machinery

#: In Python's own order.
_LOADERS = [
    (machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES),
    (machinery.SourceFileLoader, machinery.SOURCE_SUFFIXES),
    (machinery.SourcelessFileLoader, machinery.BYTECODE_SUFFIXES),
]

_listings: "dict[str, set[str]]" = {}


def _listing(folder: str) -> "set[str]":
    if folder not in _listings:
        try:
            _listings[folder] = set(os.listdir(folder))
        except OSError:
            return set()
    return _listings[folder]


def _spec(module: str, folder: str, stem: str) -> "machinery.ModuleSpec | None":
    for loader, suffixes in _LOADERS:
        for suffix in suffixes:
            if stem + suffix in _listing(folder):
                path = os.path.join(folder, stem + suffix)
                spec = machinery.ModuleSpec(module, loader(module, path), origin=path)
                spec.has_location = True
                return spec
    return None


class _Finder(machinery.FileFinder):
    def find_spec(self, fullname: str, target: object = None) -> "machinery.ModuleSpec | None":
        name = fullname.rpartition(".")[2]
        if name not in _listing(self.path):
            return _spec(fullname, self.path, name)
        package = os.path.join(self.path, name)
        spec = _spec(fullname, package, "__init__")
        if not spec:  # a namespace, or a folder that is no package
            return super().find_spec(fullname)
        spec.submodule_search_locations = [package]
        return spec

    def invalidate_caches(self) -> None:
        _listings.clear()
        super().invalidate_caches()


def serve(sites: "list[str]") -> None:
    """Use this finder from now on, for these folders and all below them."""
    starts = tuple(os.path.join(site, "") for site in sites)

    def finder_for(folder: str) -> _Finder:
        if not os.path.join(folder, "").startswith(starts) or not _listing(folder):
            raise ImportError
        return _Finder(folder, *_LOADERS)

    sys.path_hooks.insert(0, finder_for)
