#!/usr/bin/env bash
# Reuses or builds the build image, and prints its name.
set -euo pipefail

refuse() { printf 'error: %s\n  %s\n' "$@" >&2; exit 1; }

if [[ ${ROCM_REPO_URL:-} == *://*@* || ${ROCM_GPG_KEY:-} == *://*@* ]]; then
    refuse "a URL holds credentials, which would stay in the image" "use a mirror that needs none"
fi
suffix=
if [[ -n ${ROCM_REPO_URL:-} && -z ${ROCM_GPG_KEY:-} ]]; then
    [[ ${UNCHECKED_ROCM:-} == true ]] ||
        refuse "ROCm's packages cannot be checked without their signing key" \
            "give its URL as rocm-gpg-key, or set unchecked-rocm"
    suffix=-unchecked # so that a run with a key never reuses this image
fi

tag=$(scripts/spack-jax image-tag --repo-url="${ROCM_REPO_URL:-}" --override="${IMAGE_TAG:-}")
image="$IMAGE_NAME:$tag$suffix"

if [[ ${FORCE_IMAGE:-} == true ]] || ! { docker image inspect "$image" >/dev/null || docker pull "$image" >&2; }; then
    docker build --pull --no-cache --tag "$image" \
        --build-arg BASE_IMAGE --build-arg ROCM_REPO_URL \
        --build-arg ROCM_GPG_KEY --build-arg UNCHECKED_ROCM \
        --build-arg ROCM_PACKAGES .github >&2
fi
if [[ ${PUSH_IMAGE:-} == true ]]; then
    docker push "$image" >&2
fi
echo "$image"
