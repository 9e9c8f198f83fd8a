# The image that wheels are built in: manylinux_2_28 with Bazel 8, and with ROCm if a repository
# is given. scripts/image.sh works out the arguments.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}

# JAX 0.11.2 and newer need Bazel 8. Spack builds the older ones, but has no recipe for this.
RUN if ! command -v bazel; then \
        case $(uname -m) in \
            aarch64) cpu=arm64 sum=bfe9558bd8a2ecfe4841ec46c0dbccb4b469fe22d81f2f859de0de222b3e7ce3 ;; \
            *) cpu=x86_64 sum=d7606e679b78067c811096fb3d6cf135225b528835ca396e3a4dddf957859544 ;; \
        esac && \
        curl --fail --silent --show-error --location --retry 3 --output /usr/local/bin/bazel \
            "https://github.com/bazelbuild/bazel/releases/download/8.7.0/bazel-8.7.0-linux-$cpu" && \
        echo "$sum  /usr/local/bin/bazel" | sha256sum --check && \
        chmod 755 /usr/local/bin/bazel; \
    fi

ARG ROCM_REPO_URL=""
ARG ROCM_GPG_KEY=""
ARG UNCHECKED_ROCM="false"
ARG ROCM_PACKAGES=""
ARG ROCM_RELEASE=""
ARG ROCM_FOLDER=""

# AMD installs libatomic and libquadmath before the packages of TheRock.
RUN set -f && \
    dnf install -y numactl-devel libatomic libquadmath && \
    if [ -n "$ROCM_REPO_URL" ]; then \
        printf '[rocm]\nname=ROCm\nbaseurl=%s\ngpgcheck=%s\ngpgkey=%s\n' \
            "$ROCM_REPO_URL" \
            "$([ -z "$ROCM_GPG_KEY" ] && [ "$UNCHECKED_ROCM" = true ] && echo 0 || echo 1)" \
            "$ROCM_GPG_KEY" \
            > /etc/yum.repos.d/rocm.repo && \
        dnf install -y $ROCM_PACKAGES; \
    fi && \
    dnf clean all

RUN if [ -n "$ROCM_RELEASE" ]; then \
        found=$(cat "$ROCM_FOLDER/.info/version" || echo missing); \
        case $found in \
            "$ROCM_RELEASE" | "$ROCM_RELEASE"[!0-9]*) ;; \
            *) printf 'error: %s\n  %s\n' "$ROCM_FOLDER is not ROCm $ROCM_RELEASE, but $found" \
                "check the ROCm version against rocm-repo-url and rocm-packages" >&2; exit 1 ;; \
        esac; \
    fi

ENV ROCM_PATH=${ROCM_FOLDER:-$ROCM_PATH}
