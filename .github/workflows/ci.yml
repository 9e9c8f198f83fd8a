name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: Lint and test
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      SPACK_JAX_REQUIRE_SPACK: "1"
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - uses: mamba-org/setup-micromamba@v3
      - run: bash .ci/run
      - run: sudo apt-get install -y -qq libopenmpi-dev
      - run: scripts/test -m slow

  root:
    name: Root and Python 3.6
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v3
      - name: Install Python 3.6 and the other shells
        run: |
          micromamba create --yes --prefix "$RUNNER_TEMP/old" --channel conda-forge python=3.6
          sudo ln -s "$RUNNER_TEMP/old/bin/python3.6" /usr/local/bin/python3.6
          sudo apt-get update -qq
          sudo apt-get install -y -qq fish python3-venv tcsh
      - name: Test, and fail where a test would skip
        run: sudo -H env SPACK_JAX_REQUIRE_ALL=1 scripts/test -m 'root or python36'

  smoke:
    name: Smoke install
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - name: Install through Spack, and check it
        run: |
          scripts/spack-jax install --engine spack --dir "$RUNNER_TEMP/jax"
          # shellcheck source=/dev/null
          source "$RUNNER_TEMP/jax/activate"
          scripts/spack-jax doctor
