"""Decides what to install, or refuses, before Spack starts or anything is fetched.

spec     what the user asked for
rocm     which ROCm that means
site     what this machine has
choice   the newest release that fits both, by `verdicts` and `libraries`
plan     its files, requirements and variables
"""
