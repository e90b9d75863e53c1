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
from pathlib import PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

import yaml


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


def hub(repositories, log, private=None):
    """`repositories` maps "datasets/owner/name", "spaces/..." or "models/..." to a commit and files.

    That is the main branch; a key with "@branch" is another. `private` maps such names to their
    tokens. Large kinds of file are on Xet, whose transfer `hub_client` replaces by /xet/HASH.
    """
    on_xet = {}

    def answer(request):
        parts = [unquote(part) for part in urlsplit(request.path).path.strip("/").split("/")]
        log.append((request.command, "/".join(parts)))
        if parts[0] == "xet":
            return 200, {}, on_xet[parts[1]]
        parts = parts[parts[0] == "api" :]
        parts = parts if parts[0] in ("datasets", "spaces", "models") else ["models", *parts]
        name, (action, revision, *rest) = "/".join(parts[:3]), [*parts[3:], "", ""]
        token = (private or {}).get(name)
        if name not in repositories or (
            token and request.headers.get("Authorization") != f"Bearer {token}"
        ):
            return 401, {"X-Error-Code": "RepoNotFound"}, {}
        branches = {
            key.partition("@")[2] or "main": value
            for key, value in repositories.items()
            if key.partition("@")[0] == name
        }
        branches |= {value[0]: value for value in branches.values()}
        if (revision or "main") not in branches:
            return 404, {"X-Error-Code": "RevisionNotFound"}, {}
        commit, files = branches[revision or "main"]
        inner = "/".join(filter(None, rest))
        if action in ("tree", "paths-info"):
            return _hub_listing(request, action, inner, files)
        if action != "resolve":
            front = files.get("README.md", b"").decode().split("---\n")
            card = {"cardData": yaml.safe_load(front[1])} if len(front) > 2 else {}
            siblings = [{"rfilename": file} for file in files]
            info = {"id": name.partition("/")[2], "sha": commit, "siblings": siblings}
            return 200, {}, info | card
        if inner not in files:
            return 404, {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}, {}
        content, headers = files[inner], {"X-Repo-Commit": commit}
        if not inner.endswith((".parquet", ".conll", ".safetensors")):
            return 200, {**headers, "ETag": f'"{_git_hash(content)}"'}, content
        xet_hash = hashlib.blake2s(content).hexdigest()  # as long as a SHA-256, and not one
        on_xet[xet_hash] = content
        headers |= {
            "ETag": f'"{xet_hash}"',
            "X-Linked-ETag": f'"{hashlib.sha256(content).hexdigest()}"',
            "X-Linked-Size": len(content),
            "X-Xet-Hash": xet_hash,
            "X-Xet-Refresh-Route": f"http://{request.headers['Host']}/api/{name}/xet-read-token/{commit}",
        }
        return 200, headers, content

    return answer


def _git_hash(content):
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()


def _hub_listing(request, action, folder, files):
    entries = {
        name: {"type": "file", "path": name, "size": len(content), "oid": _git_hash(content)}
        for name, content in files.items()
    }
    for parent in {str(p) for name in files for p in PurePosixPath(name).parents} - {"."}:
        entries[parent] = {"type": "directory", "path": parent, "size": 0, "oid": "0" * 40}
    if action == "paths-info":
        asked = parse_qs(request.body.decode()).get("paths", [])
        return 200, {}, [entries[name] for name in asked if name in entries]
    is_deep = "recursive=true" in request.path.lower()
    found = [
        entry
        for name, entry in sorted(entries.items())
        if PurePosixPath(folder) in list(PurePosixPath(name).parents)[: None if is_deep else 1]
    ]
    return (200, {}, found) if found else (404, {"X-Error-Code": "EntryNotFound"}, {})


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


def call_route(url, name, *arguments):
    """The events with which a Gradio app answers a call of its API."""
    body, headers = json.dumps({"data": arguments}).encode(), {"Content-Type": "application/json"}
    call = urllib.request.Request(f"{url}/gradio_api/call/{name}", body, headers)
    event = json.load(urllib.request.urlopen(call))["event_id"]
    return urllib.request.urlopen(f"{call.full_url}/{event}").read().decode()
