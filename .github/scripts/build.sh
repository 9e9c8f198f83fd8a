#!/usr/bin/env bash
# Runs inside the build image. Leaves the wheel, and the logs, in ./wheelhouse.
set -euo pipefail

spec=("py-$ARTIFACT@=$JAX_VERSION" build_system=bazel)
case $ARTIFACT in
    jax | jaxlib) ;;
    jax-rocm-plugin | jax-rocm-pjrt) spec+=("amdgpu_target=$GPU_TARGETS") ;;
    jax-cuda-plugin | jax-cuda-pjrt) spec+=("cuda_arch=$GPU_TARGETS") ;;
    transformer-engine-rocm)
        # Only its source builds have this variant, and its JAX decides its version.
        spec=("py-$ARTIFACT" "aiter=${AITER_URL:-source}")
        [[ $GPU_TARGETS == none ]] || spec+=("amdgpu_target=$GPU_TARGETS") ;;
    *) echo "error: no artifact $ARTIFACT; see 'spack-jax matrix --help'" >&2; exit 2 ;;
esac
# A plugin takes these two from its pjrt.
[[ $ARTIFACT != *-plugin ]] || spec+=("^py-${ARTIFACT%plugin}pjrt")
[[ ${XLA_MAIN:-} != true ]] || spec+=(xla=main)
[[ -z ${LOCAL_VERSION:-} ]] || spec+=("local_version=${LOCAL_VERSION#+}")
[[ -z ${CUDA_VERSION:-} || $ARTIFACT != *cuda* ]] || spec+=("^cuda@$CUDA_VERSION")
[[ $ARTIFACT == jax* ]] || spec+=("^py-jax@=$JAX_VERSION")

# manylinux keeps 3.14t in cp314-cp314t.
abi="cp${PYTHON/./}"
interpreter="${MANYLINUX_PYTHONS:-/opt/python}/${abi%t}-$abi/bin/python"

work=$(mktemp -d)
export SPACK_JAX_WHEELHOUSE="$PWD/wheelhouse"
mkdir -p wheelhouse/logs
{
    "$interpreter" scripts/spack-jax externals --python "$interpreter" > "$work/packages.yaml"
    # JAX 0.11.2 and newer need Bazel 8, which the pinned builtin cannot build. The image has it.
    if command -v bazel; then "$interpreter" scripts/spack-jax spack external find bazel; fi
    "$interpreter" scripts/spack-jax spack -C "$work" install "${spec[@]}"
} 2>&1 | tee wheelhouse/logs/spack.log
