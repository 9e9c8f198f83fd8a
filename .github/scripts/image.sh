#!/usr/bin/env bash
# Reuses or builds the build image, and prints its name.
set -euo pipefail

tag=$(scripts/spack-jax image-tag --repo-url="${ROCM_REPO_URL:-}" --override="${IMAGE_TAG:-}")
image="$IMAGE_NAME:$tag"

if [[ ${FORCE_IMAGE:-} == true ]] || ! { docker image inspect "$image" >/dev/null || docker pull "$image" >&2; }; then
    docker build --pull --no-cache --tag "$image" \
        --build-arg BASE_IMAGE --build-arg ROCM_REPO_URL \
        --build-arg ROCM_GPG_KEY --build-arg ROCM_PACKAGES .github >&2
fi
if [[ ${PUSH_IMAGE:-} == true ]]; then
    docker push "$image" >&2
fi
echo "$image"
