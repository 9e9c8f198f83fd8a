name: Build TransformerEngine

on:
  workflow_dispatch:
    inputs:
      rocm: {description: The ROCm version that the repository holds, type: string, required: true}
      rocm-repo-url: {description: ROCm's RPM repository, type: string, required: true}
      rocm-gpg-key: {description: The URL of its signing key, type: string, default: ""}
      unchecked-rocm: {description: With no key install its packages unchecked, type: boolean, default: false}
      gpu-targets: {description: GPUs, type: string, default: "gfx942,gfx950"}
      python: {description: Pythons; empty for all, type: string, default: ""}
      local-version: {description: Put the ROCm into the wheel's version, type: boolean, default: true}
      aiter-url: {description: Where AITER is ready-built; empty to compile it, type: string, default: ""}
      upload-target: {description: A folder on the runner to promote to, type: string, default: ""}

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      matrix: ${{ steps.matrix.outputs.matrix }}
    env:
      ROCM: ${{ inputs.rocm }}
      PYTHON: ${{ inputs.python }}
    steps:
      - uses: actions/checkout@v4
      - name: Work out the matrix
        id: matrix
        run: |
          matrix=$(scripts/spack-jax matrix --rocm="$ROCM" --python="$PYTHON" \
            --artifact transformer-engine-rocm --build-system cmake)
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
      local-version: ${{ inputs.local-version && format('rocm{0}', matrix.rocm) || '' }}
      aiter-url: ${{ inputs.aiter-url }}
      upload-target: ${{ inputs.upload-target }}
      rocm-repo-url: ${{ inputs.rocm-repo-url }}
      rocm-gpg-key: ${{ inputs.rocm-gpg-key }}
      unchecked-rocm: ${{ inputs.unchecked-rocm }}
      # The image that JAX's wheels are built in.
      image-name: spack-jax-build-rocm${{ matrix.rocm }}
      runner: ${{ vars.BUILD_RUNNER }}
      base-image: ${{ vars.MANYLINUX_IMAGE }}
