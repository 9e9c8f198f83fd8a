"""Runs upstream's build.py: Bazel's settings, its view of ROCm, and the wheel that comes out."""
