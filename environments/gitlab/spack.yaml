# `spack ci generate` turns this into a GitLab pipeline that fills a build cache.
# Its runners need Spack, this repository and the ROCm externals. See docs/reference/pipeline.md.
spack:
  specs:
  - py-jax@0.10.2:+rocm amdgpu_target=gfx90a,gfx942
  # Every such release needs these. As roots, one that is not registered is refused by name.
  - matrix:
    - [hipblas, hipblaslt, hipfft, hipsolver, hipsparse, miopen-hip, rccl, rocblas,
       rocprofiler-sdk, rocsolver]
  packages:
    # Never build ROCm beside the vendor's.
    amdsmi: {buildable: false}
    hip: {buildable: false}
    hipblas: {buildable: false}
    hipblaslt: {buildable: false}
    hipfft: {buildable: false}
    hipsolver: {buildable: false}
    hipsparse: {buildable: false}
    hsa-rocr-dev: {buildable: false}
    miopen-hip: {buildable: false}
    rccl: {buildable: false}
    rocblas: {buildable: false}
    rocm-smi-lib: {buildable: false}
    rocprofiler-sdk: {buildable: false}
    rocsolver: {buildable: false}
  mirrors:
    # `spack ci` pushes to the mirror of this name.
    buildcache-destination: ${SPACK_JAX_BUILD_CACHE}
  config:
    install_tree:
      padded_length: 128  # leaves room in each RPATH for a longer store path
  ci:
    target: gitlab
    pipeline-gen:
    - any-job:
        tags: [rocm]
  view: false
