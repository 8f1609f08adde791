"""Servers and helpers that the tests share."""

import contextlib
import hashlib
import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import yaml

CHECKOUT = Path(__file__).resolve().parents[2]
COLLECTIONS = CHECKOUT / "playbooks/collections"
DATA = CHECKOUT.parent / "shared/data"
PUBLIC_VARIABLES = {
    name: default
    for path in CHECKOUT.glob("roles/*/defaults/main.yml")
    for name, default in yaml.safe_load(path.read_text()).items()
}


def needs_data(test):
    """For a test of the third-party samples, which a plain clone lacks."""
    reason = "the third-party samples are not beside this checkout"
    return pytest.mark.long(pytest.mark.skipif(not DATA.is_dir(), reason=reason)(test))


@contextlib.contextmanager
def serving(answer):
    """A loopback server. `answer(request)` gives a body, or (status, body), or (status, body, headers)."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.route = unquote(urlsplit(self.path).path)
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.json = json.loads(sent) if sent and "multipart" not in self.headers.get("Content-Type", "") else None
            reply = answer(self)
            status, body, headers = (*reply, {})[:3] if isinstance(reply, tuple) else (200, reply, {})
            body = json.dumps(body).encode() if isinstance(body, (dict, list)) else body
            self.send_response(status)
            for name, value in {
                **headers,
                **({"Content-Length": len(body)} if isinstance(body, bytes) else {}),
            }.items():
                self.send_header(name, value)
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                for piece in [] if self.command == "HEAD" else [body] if isinstance(body, bytes) else body:
                    self.wfile.write(piece)

        do_POST = do_PATCH = do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def chat(reply):
    """An OpenAI-style server whose message is `reply(question, max_tokens)`: text, or fields of the message."""

    def answer(request):
        if request.route == "/v1/models":
            return {"data": [{"id": "default", "max_model_len": 16384}]}
        message = reply(request.json["messages"][0]["content"], request.json["max_tokens"])
        message = {"content": message} if isinstance(message, str) else message
        return {"choices": [{"message": message, "finish_reason": message.get("finish_reason", "stop")}]}

    return serving(answer)


class FakeHub:
    """One repository, as the Hub's API and download routes show it."""

    COMMIT = "c0ffee" + "0" * 34

    def __init__(self, files):
        self.files = files
        self.served_instead = {}
        self.downloads = []

    def entry(self, name):
        data = self.files[name]
        blob = hashlib.sha1(b"blob %d\0%s" % (len(data), data)).hexdigest()
        lfs = {"oid": hashlib.sha256(data).hexdigest(), "size": len(data), "pointerSize": 130}
        return {
            "type": "file",
            "path": name,
            "size": len(data),
            "oid": blob,
            **({"lfs": lfs} if name.endswith("tensors") else {}),
        }

    def __call__(self, request):
        if "/revision/" in request.route:
            return {"sha": self.COMMIT}
        if "/tree/" in request.route:
            return [self.entry(name) for name in self.files]
        name = request.route.partition(f"/resolve/{self.COMMIT}/")[2]
        if name not in self.files:
            return 404, b""
        self.downloads += [name] * (request.command == "GET")
        entry = self.entry(name)
        headers = {"X-Repo-Commit": self.COMMIT, "ETag": f'"{entry.get("lfs", entry)["oid"]}"'}
        return 200, self.served_instead.get(name, self.files[name]), headers


def run_module(name, *, check_mode=False, **arguments):
    """Runs a module in a process of its own, as Ansible does, and returns its result."""
    request = {"ANSIBLE_MODULE_ARGS": {**arguments, "_ansible_check_mode": check_mode, "_ansible_no_log": True}}
    done = subprocess.run(
        [sys.executable, "-m", f"ansible_collections.modelops.vllm.plugins.modules.{name}"],
        input=json.dumps(request, default=str),
        cwd=COLLECTIONS,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.stdout.strip(), done.stderr
    return json.loads(done.stdout)


def statuses(result):
    return {check["name"]: check["status"] for check in result["checks"]}
