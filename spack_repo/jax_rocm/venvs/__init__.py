"""Makes an ordinary venv with the site's JAX: an install folder's, a module's, or a user's own.

Each such venv carries this layer and those below it, so it uses only the standard library.
"""
