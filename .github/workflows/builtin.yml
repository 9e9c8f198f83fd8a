name: Newest builtin

on:
  schedule:
    - cron: "53 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  solve:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      SPACK_JAX_REQUIRE_SPACK: "1"
    steps:
      - uses: actions/checkout@v5
      - name: Solve under the newest Spack and builtin
        run: scripts/dev tests/manual/newest_builtin.py
