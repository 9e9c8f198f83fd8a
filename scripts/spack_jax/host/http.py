"""The one HTTP client. It reads indexes and repositories; pip fetches whatever gets installed."""

import os
import ssl
import time
from collections.abc import Callable
from typing import Any, BinaryIO, TypeVar

import requests

from spack_repo.jax_rocm.common import JaxSetupError

from . import pip

T = TypeVar("T")

ATTEMPTS = 4


class Failure(Exception):
    """Its text is the cause. That never repeats the URL, which may hold a password."""

    def __init__(self, cause: str, is_final: bool = False) -> None:
        super().__init__(cause)
        self.is_final = is_final


class Session(requests.Session):
    """It has pip's certificates and proxy, or else the system's."""

    def __init__(self) -> None:
        super().__init__()
        self._settings = pip.settings()
        self.verify = ssl.get_default_verify_paths().cafile or True
        self.cert = self._settings.get("client-cert")
        for name in pip.CERTIFICATES:
            if (path := self._settings.get(name)) and not os.path.exists(path):
                cure = "correct it; `python3 -m pip config debug` shows where it is set"
                raise JaxSetupError(f"pip's {name} is {path}, which does not exist", cure)

    def merge_environment_settings(self, *request: Any, **options: Any) -> Any:
        """requests would put REQUESTS_CA_BUNDLE and HTTPS_PROXY before a session's own."""
        merged = super().merge_environment_settings(*request, **options)
        if cert := self._settings.get("cert"):
            merged["verify"] = cert
        if proxy := self._settings.get("proxy"):
            merged["proxies"] = {"http": proxy, "https": proxy}
        return merged

    def save(self, url: str, stream: BinaryIO, timeout: float, most_bytes: int) -> str:
        """Write what a URL leads to, in one attempt. Return the URL that it was led to."""

        def get() -> str:
            with self.get(url, timeout=timeout, stream=True) as answer:
                answer.raise_for_status()
                for block in answer.iter_content(1 << 16):
                    stream.write(block)
                    if stream.tell() > most_bytes:
                        raise Failure(f"it has over {most_bytes >> 20} MiB", is_final=True)
                return str(answer.url)

        return _once(get)


def _once(request: Callable[[], T]) -> T:
    try:
        return request()
    except requests.HTTPError as error:
        status = error.response.status_code if error.response is not None else 0
        is_final = status < 500 and status != 429
        raise Failure(f"the server answered {status}", is_final) from None
    except requests.exceptions.SSLError:
        raise Failure("its certificate is not trusted; set pip's `cert`", True) from None
    except requests.exceptions.ChunkedEncodingError:
        raise Failure("the transfer was cut short") from None
    except (requests.RequestException, ValueError) as error:
        raise Failure(f"the request failed with {type(error).__name__}") from None


def retrying(request: Callable[[], T]) -> T:
    """The whole request is repeated, since a transfer may also break half way."""
    for attempt in range(ATTEMPTS - 1):
        try:
            return _once(request)
        except Failure as failure:
            if failure.is_final:
                raise
        time.sleep(0.25 * 2**attempt)
    return _once(request)
