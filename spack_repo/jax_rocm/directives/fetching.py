"""Turns a file or a source tree of the table into the arguments of `version()`."""

from typing import Any, Dict, Union
from urllib.parse import quote, urlsplit

from spack_repo.builtin.build_systems.python import PythonPackage

from ..table.entries import File, Source


class _OnTheIndex(PythonPackage):
    pypi = "jax/jax.tar.gz"


#: Where Spack itself fetches Python packages.
_INDEX_HOST = "{0.scheme}://{0.netloc}".format(urlsplit(_OnTheIndex.url))


def fetch_arguments(item: Union[File, Source]) -> Dict[str, Any]:
    """What `version()` takes to fetch a file or a tree."""
    if isinstance(item, File):
        url = item.url(_INDEX_HOST)
        scheme, _, path = url.partition("://")
        if scheme == "file":
            url = f"file://{quote(path)}"
        else:  # some servers, AMD's among them, read a `+` as a space
            url = item._replace(path=item.path.replace("+", "%2B")).url(_INDEX_HOST)
        return {"url": url, "sha256": item.sha256, "expand": not item.name.endswith(".whl")}
    if item.url:
        return {"url": item.url, "sha256": item.sha256}
    return {"git": item.git, "commit": item.commit}
