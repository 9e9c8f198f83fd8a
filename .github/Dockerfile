# The image that wheels are built in: manylinux_2_28, with ROCm if a repository is given.
ARG BASE_IMAGE
FROM ${BASE_IMAGE}

ARG ROCM_REPO_URL=""
ARG ROCM_GPG_KEY=""
ARG UNCHECKED_ROCM="false"
ARG ROCM_PACKAGES="rocm"

RUN dnf install -y numactl-devel && \
    if [ -n "$ROCM_REPO_URL" ]; then \
        printf '[rocm]\nname=ROCm\nbaseurl=%s\ngpgcheck=%s\ngpgkey=%s\n' \
            "$ROCM_REPO_URL" \
            "$([ -z "$ROCM_GPG_KEY" ] && [ "$UNCHECKED_ROCM" = true ] && echo 0 || echo 1)" \
            "$ROCM_GPG_KEY" \
            > /etc/yum.repos.d/rocm.repo && \
        dnf install -y $ROCM_PACKAGES; \
    fi && \
    dnf clean all
