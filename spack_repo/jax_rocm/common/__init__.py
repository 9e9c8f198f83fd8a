"""What every layer may use. It knows no release table, no ROCm on disk and no Spack."""
