"""Reads a ROCm or CUDA on disk: its folders, its version, its components and its tools."""
