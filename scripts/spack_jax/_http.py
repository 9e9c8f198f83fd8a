"""The one HTTP client. It reads indexes and repositories; pip fetches whatever gets installed."""

from __future__ import annotations

import os
import ssl
import subprocess
import sys
import time
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import unquote

import requests

T = TypeVar("T")

ATTEMPTS = 4


class Failure(Exception):
    """Its text is the cause. That never repeats the URL, which may hold a password."""

    def __init__(self, cause: str, is_final: bool = False) -> None:
        super().__init__(cause)
        self.is_final = is_final


def pip_setting(name: str) -> str | None:
    command = [sys.executable, "-m", "pip", "config", "get", f"global.{name}"]
    return (
        os.environ.get(f"PIP_{name.upper().replace('-', '_')}")
        or subprocess.run(command, capture_output=True, text=True).stdout.strip()
        or None
    )


def session(certificates: str | None = None, proxy: str | None = None) -> requests.Session:
    """By default it trusts the system's certificates, and takes the environment's proxy."""
    client = requests.Session()
    client.verify = certificates or ssl.get_default_verify_paths().cafile or True
    if proxy:
        client.proxies = {"http": proxy, "https": proxy}
    return client


def _once(request: Callable[[], T]) -> T:
    try:
        return request()
    except requests.HTTPError as error:
        status = error.response.status_code if error.response is not None else 0
        is_final = status < 500 and status != 429
        raise Failure(f"the server answered {status}", is_final) from None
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


def read(url: str, timeout: float, most_bytes: int) -> bytes:
    """The start of what a URL leads to, in one attempt."""
    if url.startswith("file://"):
        with open(unquote(url.removeprefix("file://")), "rb") as stream:
            return stream.read(most_bytes)

    def get() -> bytes:
        with session().get(url, timeout=timeout, stream=True) as answer:
            answer.raise_for_status()
            data = b""
            for block in answer.iter_content(1 << 16):
                data += block
                if len(data) >= most_bytes:
                    break
            return data[:most_bytes]

    return _once(get)
