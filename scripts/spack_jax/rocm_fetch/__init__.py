"""Gets one of AMD's archives of ROCm into a folder, with no root."""
