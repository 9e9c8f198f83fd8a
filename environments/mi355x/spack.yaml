# MI350X and MI355X on a vendor ROCm. First register it: see docs/admin.md.
spack:
  specs:
  - py-jax@0.9:+rocm amdgpu_target=gfx950
  packages:
    hip:
      buildable: false
      require: ["@7:"]  # the first ROCm that drives gfx950
  view: false
