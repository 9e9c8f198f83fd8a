# JAX with Flax, Optax and Orbax, as a module named like jax/0.10.2-rocm7.2.0-flax0.12.8-HASH.
# Run `spack-jax env --dir` on your copy, and then `spack install`. See docs/guides/admin.md.
spack:
  specs:
  - py-jax+rocm
  - py-flax
  - py-optax
  - py-orbax-checkpoint
  - $module
  include: [generated.yaml]
  modules:
    jax:
      tcl:
        projections:
          jax-venv: "jax/{^py-jax.version}-rocm{^hip.version}-flax{^py-flax.version}"
  view: false
