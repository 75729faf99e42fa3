"""A real `git http-backend` on loopback, behind a password."""

import os
import subprocess
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

USER, PASSWORD = "tester", "open-sesame"


class Host(ThreadingHTTPServer):
    """Serves a bare repository at `url`. It answers each push with `push_status`, if any."""

    push_status = 0

    def __init__(self, repository):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.folder = repository.parent
        self.url = f"http://127.0.0.1:{self.server_port}/{repository.name}"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self._body()
        expected = "Basic " + b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if self.headers["Authorization"] != expected:
            self._answer(401, ['WWW-Authenticate: Basic realm="git"'])
        elif self.server.push_status and self.path.endswith("/git-receive-pack"):
            self._answer(self.server.push_status)
        else:
            head, _, content = self._backend(body).partition(b"\r\n\r\n")
            self._answer(200, head.decode().split("\r\n"), content)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass

    def _body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        return body

    def _backend(self, body):
        path, _, query = self.path.partition("?")
        request = {
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "REMOTE_USER": USER,
            "CONTENT_LENGTH": str(len(body)),
            "CONTENT_TYPE": self.headers["Content-Type"] or "",
            "HTTP_CONTENT_ENCODING": self.headers["Content-Encoding"] or "",
            "GIT_PROTOCOL": self.headers["Git-Protocol"] or "",
        }
        command = ["git", "http-backend"]
        env = os.environ | request
        return subprocess.run(command, input=body, env=env, capture_output=True, check=True).stdout

    def _answer(self, status, headers=(), content=b""):
        self.send_response(status)
        for header in headers:
            self.send_header(*header.split(": ", 1))
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


@contextmanager
def serving(repository):
    with Host(repository) as host:
        Thread(target=host.serve_forever, args=[0.02], daemon=True).start()
        yield host
        host.shutdown()
