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
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run
      - run: sudo apt-get install -y -qq libopenmpi-dev
      - run: scripts/test -m slow

  smoke:
    name: Smoke install
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - name: Install through Spack, and check it
        run: |
          scripts/spack-jax install --engine spack --dir "$RUNNER_TEMP/jax"
          # shellcheck source=/dev/null
          source "$RUNNER_TEMP/jax/activate"
          scripts/spack-jax doctor
