# Modules named like jax/0.10.2-rocm7.2.0-py3.12-HASH, for Lmod and for Environment Modules.
spack:
  specs:
  # jax-venv is a Python that has JAX, so its module puts no package on PYTHONPATH.
  # Add a line for each build that should have a module, as in jax-venv ^py-jax+rocm ^hip@7.2.0.
  - jax-venv ^py-jax+rocm
  concretizer:
    unify: false  # so that several ROCm releases can stand side by side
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
        # JAX is bound to its ROCm and its Python, so they need no modules loaded.
        exclude_implicits: true
        all:
          autoload: none
        # The hash tells apart builds that differ in their GPUs, or in anything else.
        hash_length: 7
        projections:
          jax-venv ^py-jax+rocm: "jax/{^py-jax.version}-rocm{^hip.version}-py{^python.version.up_to_2}"
          all: "{name}/{version}"
        jax-venv:
          conflict: [jax]
          filter:
            exclude_env_vars: [LD_LIBRARY_PATH]
      lmod:
        <<: *modules
        hierarchy:: []
        core_compilers: [gcc]
  view: false
