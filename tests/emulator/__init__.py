"""A software GPU under Debian's real ROCm. README.md explains it."""
