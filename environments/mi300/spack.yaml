# MI300A, MI300X and MI325X on a vendor ROCm. First register it: see docs/guides/admin.md.
spack:
  specs:
  # The floor turns an old or incomplete ROCm into a refusal, where it would get an old JAX.
  - py-jax@0.10.2:+rocm amdgpu_target=gfx942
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
  view: false
