"""Reads the revision of ROCm's RPM repository, for the build image's tag."""

import io
import re
from urllib.parse import unquote

from spack_repo.jax_rocm.common import JaxSetupError, progress

from ..host import tools

_MAX_BYTES = 1 << 20


def _warn(cause: str) -> None:
    progress(f"warning: cannot use repomd.xml ({cause}), so the tag is the month alone")


def repository_revision(repository: str, timeout: float) -> str:
    from xml.etree import ElementTree

    try:
        tools.provide(tools.INDEX_TOOLS)
    except JaxSetupError as error:
        _warn(error.fault)
        return ""
    from ..host import http

    text, cause = "", "it has no revision"
    try:
        url, data = f"{repository.rstrip('/')}/repodata/repomd.xml", io.BytesIO()
        if url.startswith("file://"):
            with open(unquote(url.removeprefix("file://")), "rb") as stream:
                data.write(stream.read(_MAX_BYTES))
        else:
            http.Session().save(url, data, timeout, _MAX_BYTES)
        text = ElementTree.fromstring(data.getvalue()).findtext("{*}revision", "")
    except http.Failure as failure:
        cause = str(failure)
    except (OSError, ValueError, LookupError, ElementTree.ParseError) as error:
        cause = type(error).__name__
    revision = re.sub(r"[^\w.-]+", "-", text.strip(), flags=re.ASCII)[:100]
    if not revision:
        _warn(cause)
    return revision
