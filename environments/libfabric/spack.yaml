# A module for several nodes over Slingshot or another libfabric network, on a vendor ROCm.
# Register the site's libfabric as an external too, so that it has the network's provider.
spack:
  specs:
  # +libfabric adds RCCL's network plugin. Without it RCCL falls back to TCP sockets.
  - jax-venv+libfabric ^py-jax@0.10.2:+rocm amdgpu_target=gfx90a
  # Every such release needs these. As roots, one that is not registered is refused by name.
  - matrix:
    - [hipblas, hipblaslt, hipfft, hipsolver, hipsparse, miopen-hip, rccl, rocblas,
       rocprofiler-sdk, rocsolver]
  concretizer:
    unify: true  # one hip for all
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
  modules:
    default:
      roots: {lmod: $env/modules/lmod, tcl: $env/modules/tcl}
      arch_folder: false
      tcl: &modules
        include: [jax-venv]
        exclude: ["@:"]
        all:
          autoload: none
          conflict: [jax]
          filter:
            exclude_env_vars: [LD_LIBRARY_PATH]
        hash_length: 7
        projections:
          jax-venv: "jax/{^py-jax.version}-rocm{^hip.version}-libfabric"
      lmod:
        <<: *modules
        hierarchy:: []
        core_compilers: [gcc]
  view: false
