name: Build for a ROCm

on:
  workflow_dispatch:
    inputs:
      jax: {description: JAX releases, type: string, required: true}
      rocm: {description: The ROCm version that the repository holds, type: string, required: true}
      rocm-repo-url: {description: ROCm's RPM repository, type: string, required: true}
      rocm-gpg-key: {description: The URL of its signing key, type: string, default: ""}
      unchecked-rocm: {description: With no key install its packages unchecked, type: boolean, default: false}
      gpu-targets: {description: GPUs, type: string, default: "gfx90a,gfx942,gfx950"}
      python: {description: Pythons; empty for all, type: string, default: ""}

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      matrix: ${{ steps.matrix.outputs.matrix }}
    env:
      JAX: ${{ inputs.jax }}
      ROCM: ${{ inputs.rocm }}
      PYTHON: ${{ inputs.python }}
    steps:
      - uses: actions/checkout@v4
      - name: Work out the matrix
        id: matrix
        # A plugin's build makes its pjrt too.
        run: |
          matrix=$(scripts/spack-jax matrix --jax="$JAX" --rocm="$ROCM" --python="$PYTHON" \
            --artifact jax-rocm-plugin --build-system bazel)
          echo "matrix=$matrix" >> "$GITHUB_OUTPUT"

  build:
    needs: plan
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.plan.outputs.matrix) }}
    uses: ./.github/workflows/build-wheel.yml
    with:
      artifact: ${{ matrix.artifact }}
      jax-version: ${{ matrix.jax }}
      python: ${{ matrix.python }}
      gpu-targets: ${{ inputs.gpu-targets }}
      rocm-repo-url: ${{ inputs.rocm-repo-url }}
      rocm-gpg-key: ${{ inputs.rocm-gpg-key }}
      unchecked-rocm: ${{ inputs.unchecked-rocm }}
      image-name: spack-jax-build-rocm${{ matrix.rocm }}
      runner: ${{ vars.BUILD_RUNNER }}
      base-image: ${{ vars.MANYLINUX_IMAGE }}
