"""An install folder: a user's venv that points to JAX in a shared store.

`update` brings a folder in line with a plan. `engines` fills the store, `checkup` tries the
result, and `change` switches the folder to it. `migrations` has all that concerns older folders.
"""
