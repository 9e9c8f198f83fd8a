"""A Spack environment with a module, for a site's own Spack and under the site's own rules.

site       what the site's Spack says: its externals and rules, and the specs as it reads them
wanted     what those specs ask of the table, and what they leave to Spack
choice     a ROCm, a Python and the newest JAX that fit, or a refusal
python     NumPy and the rest, from wheels
settings   the text of the files
update     all of that in turn, and then Spack's solve
"""
