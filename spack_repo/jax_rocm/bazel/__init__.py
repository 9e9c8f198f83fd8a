"""Runs upstream's build.py: Bazel's settings, its view of ROCm, and the wheel that comes out."""

from ._build import Build
from ._output import WHEELHOUSE, is_local_version
from ._settings import SITE_OPTIONS, SITE_RC, build_options, environment, startup_options
from ._toolkit_trees import merge_rocm, require_headers, rocm_tree_path

__all__ = [
    "SITE_OPTIONS",
    "SITE_RC",
    "WHEELHOUSE",
    "Build",
    "build_options",
    "environment",
    "is_local_version",
    "merge_rocm",
    "require_headers",
    "rocm_tree_path",
    "startup_options",
]
