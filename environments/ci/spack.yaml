# A smoke install. It needs a ROCm's libraries but no GPU.
spack:
  specs:
  - py-jax+rocm
  # A root of its own, so that a solve that lost the plugin fails and `spack find` shows it.
  - py-jax-rocm-plugin
  # Every release needs these. As roots, one that is not registered is refused by name.
  - matrix:
    - [hipblas, hipblaslt, hipfft, hipsolver, hipsparse, miopen-hip, rccl, rocblas]
  concretizer:
    unify: true
    reuse: false  # try today's recipes, not what an earlier run installed
  packages:
    # Never build ROCm beside the vendor's.
    amdsmi: {buildable: false}
    comgr: {buildable: false}
    hip: {buildable: false}
    hipblas: {buildable: false}
    hipblaslt: {buildable: false}
    hipfft: {buildable: false}
    hipsolver: {buildable: false}
    hipsparse: {buildable: false}
    hipsparselt: {buildable: false}
    hsa-rocr-dev: {buildable: false}
    llvm-amdgpu: {buildable: false}
    miopen-hip: {buildable: false}
    rccl: {buildable: false}
    rocblas: {buildable: false}
    rocm-core: {buildable: false}
    rocm-smi-lib: {buildable: false}
    rocprofiler-register: {buildable: false}
    rocprofiler-sdk: {buildable: false}
    rocrand: {buildable: false}
    rocsolver: {buildable: false}
    rocsparse: {buildable: false}
    roctracer-dev: {buildable: false}
  view: false
