# Modules named jax/0.10.2-rocm7.2.0, for Lmod and for Environment Modules.
spack:
  specs:
  # Add a line for each ROCm that should have a module, as in py-jax+rocm ^hip@7.2.0.
  - py-jax+rocm
  concretizer:
    unify: false  # so that several ROCm releases can stand side by side
  packages:
    hip:
      buildable: false
  modules:
    default:
      roots: {lmod: $env/modules/lmod, tcl: $env/modules/tcl}
      arch_folder: false
      tcl: &modules
        hide_implicits: true
        # Only the dependencies need a hash in their names.
        hash_length: 0
        projections:
          py-jax+rocm: jax/{version}-rocm{^hip.version}
          all: "{name}/{version}-{hash:7}"
        # ROCm is bound by RPATH, so its packages need no modules loaded.
        exclude: [llvm-amdgpu]
        all:
          autoload: run
          filter:
            exclude_env_vars: [LD_LIBRARY_PATH]
        py-jax+rocm:
          conflict: [jax]
      lmod:
        <<: *modules
        hierarchy:: []
        core_compilers: [gcc]
  view: false
