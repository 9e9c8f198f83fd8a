#!/usr/bin/env bash
# Publishes ./wheelhouse to the index in $UPLOAD_TARGET.
set -euo pipefail

# Each Python's plugin build makes the pjrt again, and a published file is never replaced.
if [[ $ARTIFACT == *-plugin ]]; then
    for pjrt in wheelhouse/*_pjrt-*.whl; do
        for published in "$UPLOAD_TARGET"/*/"${pjrt##*/}"; do
            [[ ! -e $published ]] || rm "$pjrt"
        done
    done
fi
scripts/spack-jax promote wheelhouse --to "$UPLOAD_TARGET"
