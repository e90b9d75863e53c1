"""Servers on loopback that stand in for GitHub, the Hub and an OpenAI-compatible service."""

import hashlib
import json
import socket
import subprocess
import threading
import time
import urllib.request
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


@contextmanager
def serve(answer):
    """`answer(request)` gives a status, headers and a body. A larger Content-Length cuts it short."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, body = answer(self)
            if not isinstance(body, bytes):
                headers, body = (
                    {"Content-Type": "application/json", **headers},
                    json.dumps(body).encode(),
                )
            try:
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(b"" if self.command == "HEAD" else body)
            except ConnectionError:
                pass  # the client timed out

        do_HEAD = do_POST = do_GET

        def log_message(self, *arguments):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        server.server_close()


def hub(repositories, log):
    """`repositories` maps "datasets/owner/name" or "spaces/owner/name" to a commit and files."""

    def answer(request):
        path = unquote(urlsplit(request.path).path).strip("/")
        log.append((request.command, path))
        name = "/".join(path.removeprefix("api/").split("/")[:3])
        if name not in repositories:
            return 404, {"X-Error-Code": "RepoNotFound"}, {}
        commit, files = repositories[name]
        action, revision, *rest = [*path.removeprefix("api/").split("/")[3:], "", "", ""]
        inner = "/".join(filter(None, rest))
        if revision not in ("", "main", commit):
            return 404, {"X-Error-Code": "RevisionNotFound"}, {}
        entries = [
            {"type": "file", "path": n, "size": len(d), "oid": "0" * 40} for n, d in files.items()
        ]
        if action == "tree":
            found = [entry for entry in entries if entry["path"].startswith(inner)]
            return (200, {}, found) if found else (404, {"X-Error-Code": "EntryNotFound"}, {})
        if action == "paths-info":
            return 200, {}, [e for e in entries if e["path"] in unquote(request.body.decode())]
        if action != "resolve":
            siblings = [{"rfilename": file} for file in files]
            return 200, {}, {"id": name.partition("/")[2], "sha": commit, "siblings": siblings}
        if inner not in files:
            return 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}, {}
        checksum = hashlib.sha256(files[inner]).hexdigest()
        return 200, {"X-Repo-Commit": commit, "ETag": f'"{checksum}"'}, files[inner]

    return answer


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def started(command, url, **arguments):
    """A server process, once `url` answers."""
    process = subprocess.Popen(list(map(str, command)), **arguments)
    try:
        deadline = time.monotonic() + 180
        while True:
            assert process.poll() is None, "the server ended"
            assert time.monotonic() < deadline, "the server did not start"
            try:
                urllib.request.urlopen(url, timeout=5).close()
                break
            except OSError:
                time.sleep(0.3)
        yield process
    finally:
        process.kill()
        process.wait()
