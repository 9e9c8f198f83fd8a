#!/usr/bin/env bash
# Reuses or builds the build image, and prints its name.
set -euo pipefail

refuse() { printf 'error: %s\n  %s\n' "$@" >&2; exit 1; }

if [[ ${ROCM_REPO_URL:-} == *://*@* || ${ROCM_GPG_KEY:-} == *://*@* ]]; then
    refuse "a URL holds credentials, which would stay in the image" "use a mirror that needs none"
fi
if [[ ${ROCM_REPO_URL:-}${ROCM_GPG_KEY:-} == *[$'\r\n']* ]]; then
    refuse "a URL has a line break" "give rocm-repo-url and rocm-gpg-key on one line each"
fi
suffix=
if [[ -n ${ROCM_REPO_URL:-} && -z ${ROCM_GPG_KEY:-} ]]; then
    [[ ${UNCHECKED_ROCM:-} == true ]] ||
        refuse "ROCm's packages cannot be checked without their signing key" \
            "give its URL as rocm-gpg-key, or set unchecked-rocm"
    suffix=-unchecked # so that a run with a key never reuses this image
fi

read -rd '' -a named <<< "${ROCM_PACKAGES:-}" || true # read fails at the end of its input
packages=${named[*]:-}
[[ " $packages" != *" -"* ]] ||
    refuse "a word of rocm-packages is an option for dnf" "give only names of packages"

release='' usual=rocm folder=${ROCM_REPO_URL:+/opt/rocm}
if [[ -n ${ROCM_RELEASE:-} ]]; then
    [[ $ROCM_RELEASE =~ ^([0-9]+)\.([0-9]+)(\.[0-9]+)?([0-9A-Za-z.+_-]*)$ ]] ||
        refuse "'$ROCM_RELEASE' is not a ROCm version" "give it as MAJOR.MINOR.PATCH"
    major=${BASH_REMATCH[1]} minor=${BASH_REMATCH[2]} patch=${BASH_REMATCH[3]}
    [[ -z ${BASH_REMATCH[4]} || -n $packages ]] ||
        refuse "the packages of the pre-release $ROCM_RELEASE are unknown" \
            "name them in rocm-packages, or ask for ROCm $major.$minor"
    [[ -n ${ROCM_REPO_URL:-} ]] ||
        refuse "there is no repository to install ROCm $ROCM_RELEASE from" \
            "give its URL as rocm-repo-url"
    release=$major.$minor$patch
    if ((10#$major > 7 || (10#$major == 7 && 10#$minor >= 9))); then
        # TheRock's releases share a repository, and a package's name has only the series.
        usual=amdrocm-core-sdk$major.$minor${patch:+-$release}
        folder=/opt/rocm/core-$major.$minor
    else
        # AMD builds JAX with these two. `rocm` also has video libraries, whose drivers are in
        # another repository.
        usual="rocm-dev${patch:+$release} rocm-ml-sdk${patch:+$release}"
        folder=/opt/rocm${patch:+-$release}
    fi
fi

arguments=(
    --build-arg "BASE_IMAGE=$BASE_IMAGE"
    --build-arg "ROCM_REPO_URL=${ROCM_REPO_URL:-}"
    --build-arg "ROCM_GPG_KEY=${ROCM_GPG_KEY:-}"
    --build-arg "UNCHECKED_ROCM=${UNCHECKED_ROCM:-false}"
    --build-arg "ROCM_PACKAGES=${packages:-$usual}"
    --build-arg "ROCM_RELEASE=$release"
    --build-arg "ROCM_FOLDER=$folder"
)

tag=$(scripts/spack-jax image-tag --repo-url="${ROCM_REPO_URL:-}" --override="${IMAGE_TAG:-}")
if [[ -z ${IMAGE_TAG:-} ]]; then
    digest=$(printf '%s\n' "${arguments[@]}" | cat - .github/Dockerfile | sha256sum)
    tag+=-${digest:0:8}
fi
image="$IMAGE_NAME:$tag$suffix"

if [[ ${FORCE_IMAGE:-} == true ]] || ! { docker image inspect "$image" >/dev/null || docker pull "$image" >&2; }; then
    docker build --pull --no-cache --tag "$image" "${arguments[@]}" .github >&2
fi
if [[ ${PUSH_IMAGE:-} == true ]]; then
    docker push "$image" >&2
fi
echo "$image"
