name: Emulated GPU

on:
  workflow_dispatch:
  schedule:
    - cron: "41 4 * * 1"
  pull_request:
    paths:
      - .github/workflows/gpu.yml
      - packages/py_mpi4jax/**
      - spack_repo/jax_rocm/guard/**
      - spack_repo/jax_rocm/trials/**
      - spack_repo/jax_rocm/doctor/**
      - spack_repo/jax_rocm/releases.json
      - spack_repo/jax_rocm/install_wheels/**
      - tests/emulator/**
      - tests/gpu/**

permissions:
  contents: read

jobs:
  test:
    name: Compute on Debian's ROCm
    runs-on: ubuntu-24.04
    # The emulator takes ROCm from the Debian mirror that apt is set up for.
    container: python:3.12-bookworm
    timeout-minutes: 45
    env:
      SPACK_JAX_REQUIRE_SPACK: "1"
    steps:
      - uses: actions/checkout@v5
      - name: Install an MPI
        run: apt-get update -qq && apt-get install -y -qq libopenmpi-dev
      - name: Set up the emulator
        run: scripts/dev -m emulator
      - name: Run the tier
        run: scripts/test tests/gpu
