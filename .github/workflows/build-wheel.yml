name: Build a wheel

on:
  workflow_call:
    inputs:
      artifact:
        description: jax, jaxlib, jax-rocm-plugin, jax-rocm-pjrt, jax-cuda-plugin, jax-cuda-pjrt or transformer-engine-rocm
        type: string
        required: true
      jax-version: {description: A release with a source tree; for TransformerEngine its JAX, type: string, required: true}
      python: {description: "Such as 3.12 or 3.14t", type: string, default: "3.12"}
      runner: {description: The label of a runner with Docker, type: string, required: true}
      gpu-targets: {description: "Such as gfx90a,gfx942 or 80,90", type: string, default: none}
      cuda-version: {description: For CUDA artifacts, type: string, default: ""}
      xla-main: {description: Build against XLA's main branch, type: boolean, default: false}
      local-version: {description: Such as rocm7.15.0, type: string, default: ""}
      aiter-url: {description: Where TransformerEngine finds AITER ready-built, type: string, default: ""}
      remote-cache: {description: The URL of a Bazel cache, type: string, default: ""}
      upload-target: {description: A folder on the runner to promote to, type: string, default: ""}
      base-image: {description: A manylinux_2_28 image, type: string, required: true}
      rocm-repo-url: {description: ROCm's RPM repository, type: string, default: ""}
      rocm-gpg-key: {description: The URL of its signing key, type: string, default: ""}
      unchecked-rocm: {description: With no key install its packages unchecked, type: boolean, default: false}
      rocm-version: {description: The ROCm to install from it, type: string, default: ""}
      rocm-packages: {description: What to install from it; empty to follow the ROCm version, type: string, default: ""}
      image-name: {description: The name of the image, type: string, default: spack-jax-build}
      image-tag: {description: In place of the computed tag, type: string, default: ""}
      force-image: {description: Build the image even if its tag exists, type: boolean, default: false}
      push-image: {description: Upload the image with the runner's login, type: boolean, default: false}

permissions:
  contents: read

jobs:
  build:
    runs-on: ${{ inputs.runner }}
    timeout-minutes: 1440
    env:
      ARTIFACT: ${{ inputs.artifact }}
      JAX_VERSION: ${{ inputs.jax-version }}
      PYTHON: ${{ inputs.python }}
      GPU_TARGETS: ${{ inputs.gpu-targets }}
      CUDA_VERSION: ${{ inputs.cuda-version }}
      XLA_MAIN: ${{ inputs.xla-main }}
      LOCAL_VERSION: ${{ inputs.local-version }}
      AITER_URL: ${{ inputs.aiter-url }}
      SPACK_JAX_BAZEL_REMOTE_CACHE: ${{ inputs.remote-cache }}
      UPLOAD_TARGET: ${{ inputs.upload-target }}
      BASE_IMAGE: ${{ inputs.base-image }}
      ROCM_REPO_URL: ${{ inputs.rocm-repo-url }}
      ROCM_GPG_KEY: ${{ inputs.rocm-gpg-key }}
      UNCHECKED_ROCM: ${{ inputs.unchecked-rocm }}
      ROCM_RELEASE: ${{ inputs.rocm-version }}
      ROCM_PACKAGES: ${{ inputs.rocm-packages }}
      IMAGE_NAME: ${{ inputs.image-name }}
      IMAGE_TAG: ${{ inputs.image-tag }}
      FORCE_IMAGE: ${{ inputs.force-image }}
      PUSH_IMAGE: ${{ inputs.push-image }}
    steps:
      - uses: actions/checkout@v5
      - name: Reuse or build the image
        run: |
          image=$(.github/scripts/image.sh)
          echo "IMAGE=$image" >> "$GITHUB_ENV"
      - name: Build
        run: >-
          docker run --rm --user "$(id -u):$(id -g)" --volume "$PWD:/src" --workdir /src
          --env HOME=/tmp --env USER=builder --env ARTIFACT --env JAX_VERSION --env PYTHON
          --env GPU_TARGETS --env CUDA_VERSION --env XLA_MAIN --env LOCAL_VERSION --env AITER_URL
          --env SPACK_JAX_BAZEL_REMOTE_CACHE "$IMAGE" .github/scripts/build.sh
      - name: Keep the wheels
        uses: actions/upload-artifact@v6
        with:
          name: wheels-${{ inputs.artifact }}-${{ inputs.jax-version }}-${{ inputs.python }}-${{ inputs.local-version }}
          path: wheelhouse/*.whl
          if-no-files-found: error
      - name: Publish
        if: inputs.upload-target != ''
        run: .github/scripts/upload.sh
      - name: Keep the logs
        if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: logs-${{ inputs.artifact }}-${{ inputs.jax-version }}-${{ inputs.python }}-${{ inputs.local-version }}
          path: wheelhouse/logs
