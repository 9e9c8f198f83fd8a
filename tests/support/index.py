"""Servers on loopback: plain files, and a package index that can misbehave."""

import contextlib
import functools
import hashlib
import http.server
import threading
import time
from urllib.parse import quote, unquote, urlsplit

from packaging.utils import canonicalize_name


@contextlib.contextmanager
def _serving(handler):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class _Files(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


def files(folder):
    return _serving(functools.partial(_Files, directory=folder))


class Index:
    """Serves a folder's wheels. It answers as a proxy too, whatever host is asked for."""

    def __init__(self, folder):
        self.folder, self.yanked, self.requests = folder, set(), []
        #: Maps a path to a status, to "slow" or "short", or to None for the right answer.
        self.fault = lambda path: None

    def _page(self, project):
        links = []
        for path in sorted(self.folder.iterdir()):
            if canonicalize_name(path.name.split("-")[0]) == project:
                digest = hashlib.sha256(path.read_bytes()).hexdigest()
                yanked = " data-yanked" if path.name in self.yanked else ""
                target = f"/packages/{quote(path.name)}#sha256={digest}"
                links.append(f'<a href="{target}"{yanked}>{path.name}</a>')
        return "".join(links).encode() or None

    def _body(self, path):
        _, kind, name, *_ = path.split("/")
        file = self.folder / name
        return self._page(name) if kind == "simple" else file.exists() and file.read_bytes()

    def serving(self):
        index = self

        class Handler(_Files):
            def do_GET(self):
                index.requests.append(self.path)
                path = unquote(urlsplit(self.path).path)
                fault, body = index.fault(path), index._body(path)
                if fault == "slow":
                    return time.sleep(1)
                if isinstance(fault, int) or not body:
                    return self.send_error(fault if isinstance(fault, int) else 404)
                self.send_response(200)
                self.send_header("Content-Type", "text/html")
                self.send_header("Content-Length", len(body))
                self.end_headers()
                if self.command == "GET":
                    self.wfile.write(body[: len(body) // 2] if fault == "short" else body)

            do_HEAD = do_GET

        return _serving(Handler)
