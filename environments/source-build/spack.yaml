# The plugin and pjrt from source, on a vendor ROCm with its headers. See docs/guides/source-builds.md.
spack:
  specs:
  # 0.8.2 is a release that AMD published no wheels of. jaxlib stays upstream's wheel.
  - py-jax@0.8.2+rocm amdgpu_target=gfx90a,gfx942 ^py-jax-rocm-plugin build_system=bazel
  packages:
    # Never build ROCm beside the vendor's.
    amdsmi: {buildable: false}
    comgr: {buildable: false}
    hip: {buildable: false}
    hipblas: {buildable: false}
    hipblas-common: {buildable: false}
    hipblaslt: {buildable: false}
    hipcub: {buildable: false}
    hipfft: {buildable: false}
    hiprand: {buildable: false}
    hipsolver: {buildable: false}
    hipsparse: {buildable: false}
    hipsparselt: {buildable: false}
    hsa-rocr-dev: {buildable: false}
    llvm-amdgpu: {buildable: false}
    miopen-hip: {buildable: false}
    rccl: {buildable: false}
    rocblas: {buildable: false}
    rocfft: {buildable: false}
    rocm-core: {buildable: false}
    rocm-smi-lib: {buildable: false}
    rocminfo: {buildable: false}
    rocprim: {buildable: false}
    rocprofiler-register: {buildable: false}
    rocprofiler-sdk: {buildable: false}
    rocrand: {buildable: false}
    rocsolver: {buildable: false}
    rocsparse: {buildable: false}
    roctracer-dev: {buildable: false}
  view: false
