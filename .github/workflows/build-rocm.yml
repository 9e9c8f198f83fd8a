name: Build for a ROCm

on:
  workflow_dispatch:
    inputs:
      jax: {description: JAX releases, type: string, required: true}
      rocm: {description: "The ROCm release to install, such as 10.0.0", type: string, required: true}
      rocm-repo-url: {description: ROCm's RPM repository, type: string, required: true}
      rocm-gpg-key: {description: The URL of its signing key, type: string, default: ""}
      unchecked-rocm: {description: With no key install its packages unchecked, type: boolean, default: false}
      rocm-packages: {description: What to install from it; empty to follow the ROCm version, type: string, default: ""}
      gpu-targets: {description: GPUs, type: string, default: "gfx90a,gfx942,gfx950"}
      python: {description: Pythons; empty for all, type: string, default: ""}
      artifact:
        description: What to build. A plugin's build makes its pjrt too.
        type: choice
        options: [jax-rocm-plugin, jax-rocm-pjrt]
        default: jax-rocm-plugin
      xla-main: {description: Build against XLA's main branch, type: boolean, default: false}
      local-version: {description: "A label for the wheel's version, such as rocm7.15.0", type: string, default: ""}
      upload-target: {description: A folder on the runner to promote to, type: string, default: ""}
      remote-cache: {description: The URL of a Bazel cache, type: string, default: ""}
      runner: {description: The label of a runner with Docker; empty for BUILD_RUNNER, type: string, default: ""}
      base-image: {description: A manylinux_2_28 image; empty for MANYLINUX_IMAGE, type: string, default: ""}
      image-name: {description: The name of the image; empty for one with the ROCm version, type: string, default: ""}
      image-tag: {description: In place of the computed tag, type: string, default: ""}
      force-image: {description: Build the image even if its tag exists, type: boolean, default: false}
      push-image: {description: Upload the image with the runner's login, type: boolean, default: false}

permissions:
  contents: read

jobs:
  plan:
    runs-on: ubuntu-24.04
    outputs:
      matrix: ${{ steps.matrix.outputs.matrix }}
    env:
      ARTIFACT: ${{ inputs.artifact }}
      JAX: ${{ inputs.jax }}
      ROCM: ${{ inputs.rocm }}
      PYTHON: ${{ inputs.python }}
    steps:
      - uses: actions/checkout@v5
      - name: Work out the matrix
        id: matrix
        run: |
          matrix=$(scripts/spack-jax matrix --jax="$JAX" --rocm="$ROCM" --python="$PYTHON" \
            --artifact="$ARTIFACT" --build-system bazel)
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
      xla-main: ${{ inputs.xla-main }}
      local-version: ${{ inputs.local-version }}
      upload-target: ${{ inputs.upload-target }}
      remote-cache: ${{ inputs.remote-cache }}
      rocm-version: ${{ matrix.rocm }}
      rocm-packages: ${{ inputs.rocm-packages }}
      rocm-repo-url: ${{ inputs.rocm-repo-url }}
      rocm-gpg-key: ${{ inputs.rocm-gpg-key }}
      unchecked-rocm: ${{ inputs.unchecked-rocm }}
      image-name: ${{ inputs.image-name || format('spack-jax-build-rocm{0}', matrix.rocm) }}
      image-tag: ${{ inputs.image-tag }}
      force-image: ${{ inputs.force-image }}
      push-image: ${{ inputs.push-image }}
      runner: ${{ inputs.runner || vars.BUILD_RUNNER }}
      base-image: ${{ inputs.base-image || vars.MANYLINUX_IMAGE }}
