"""Servers on loopback: plain files, and a package index that can misbehave."""

import contextlib
import functools
import hashlib
import http.server
import ssl
import threading
import time
from urllib.parse import quote, unquote, urlsplit

from packaging.utils import canonicalize_name

from support import run


@contextlib.contextmanager
def _serving(handler, certificate=None):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"{'https' if certificate else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class _Files(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError, ssl.SSLError):  # a client may hang up
            super().handle()


def files(folder):
    return _serving(functools.partial(_Files, directory=folder))


class Index:
    """Serves a folder's wheels. It answers as a proxy too, whatever host is asked for."""

    def __init__(self, folder):
        self.folder, self.yanked, self.requests = folder, set(), []
        #: Maps a path to a status, to "slow", "short" or "login", or to None for the right
        #: answer. With "stall", the second half of that waits for `resume`.
        self.fault, self.resume = lambda path: None, threading.Event()
        #: The Authorization header that it wants, if any.
        self.credentials = None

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
        _, kind, name, *_ = f"{path}/".split("/")
        file = self.folder / name
        return self._page(name) if kind == "simple" else file.is_file() and file.read_bytes()

    def serving(self, certificate=None):
        index = self

        class Handler(_Files):
            def do_GET(self):
                index.requests.append(self.path)
                path = unquote(urlsplit(self.path).path)
                fault, body = index.fault(path), index._body(path)
                if index.credentials not in (None, self.headers["Authorization"]):
                    fault = 401
                if fault == "login":
                    body = b'<form></form><a href="/help">Forgot your password?</a>'
                if fault == "slow":
                    return time.sleep(1)
                if isinstance(fault, int) or not body:
                    return self.send_error(fault if isinstance(fault, int) else 404)
                self.send_response(200)
                self.send_header("Content-Type", "text/html")
                self.send_header("Content-Length", len(body))
                self.end_headers()
                if self.command == "GET":
                    self.wfile.write(body[: len(body) // 2])
                    if fault == "stall":
                        index.resume.wait()
                    if fault != "short":
                        self.wfile.write(body[len(body) // 2 :])

            do_HEAD = do_GET

        return _serving(Handler, certificate)


def certificate(folder):
    """Make one for this host. Returns its file and its key's."""
    pem, key = folder / "site.pem", folder / "key"
    names = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    options = ["-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", pem]
    run("openssl", "req", "-x509", *names, *options)
    return pem, key


class Archives:
    """Serves a folder's files, in parts if asked, and can break off."""

    def __init__(self, folder):
        self.folder, self.has_ranges = folder, True
        #: The bytes that it sends of each answer, and how many it gives before it fails for good.
        self.cut_after, self.answers = None, 100
        #: Where each answer began.
        self.starts = []

    def serving(self, certificate=None):
        server = self

        class Handler(_Files):
            def do_GET(self):
                path, asked = server.folder / self.path[1:], self.headers["Range"]
                server.answers -= 1
                if server.answers < 0 or not path.is_file():
                    return self.send_error(503 if server.answers < 0 else 404)
                data = path.read_bytes()
                start = int(asked[len("bytes=") : -1]) if asked and server.has_ranges else 0
                server.starts.append(start)
                if start >= len(data):
                    return self.send_error(416)
                self.send_response(206 if start else 200)
                if start:
                    self.send_header("Content-Range", f"bytes {start}-{len(data) - 1}/{len(data)}")
                self.send_header("Content-Length", len(data) - start)
                self.end_headers()
                self.wfile.write(data[start:][: server.cut_after])

        return _serving(Handler, certificate)
