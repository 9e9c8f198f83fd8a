# JAX with Flax, Optax and Orbax, as a module named like jax/0.10.2-rocm7.2.0-flax0.12.8-HASH.
spack:
  specs:
  # Spack takes the newest Flax that has passed its trial on a JAX that fits.
  - jax-venv libraries=flax,optax,orbax-checkpoint ^py-jax+rocm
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
  modules:
    default:
      roots: {lmod: $env/modules/lmod, tcl: $env/modules/tcl}
      arch_folder: false
      tcl: &modules
        exclude_implicits: true
        all:
          autoload: none
        hash_length: 7
        projections:
          jax-venv: "jax/{^py-jax.version}-rocm{^hip.version}-flax{^py-flax.version}"
        jax-venv:
          conflict: [jax]
          filter:
            exclude_env_vars: [LD_LIBRARY_PATH]
      lmod:
        <<: *modules
        hierarchy:: []
        core_compilers: [gcc]
  view: false
