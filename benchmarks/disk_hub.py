"""A Hub on loopback that sends made-up checkpoints from disk, so that the clients are what is measured."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

COMMIT = "c" * 40
REPO = "bench/model"
# About as many as in a shard of MiniMax-M2.5.
TENSORS = 768


def write_checkpoint(folder: Path, shards: int, shard_bytes: int) -> dict[str, dict[str, Any]]:
    """The Hub's listing of it. The shards' data is a hole in a sparse file, which costs the server no disk."""
    folder.mkdir()
    each, weight_map = shard_bytes // TENSORS, {}
    for shard in range(shards):
        name = f"model-{shard:05}-of-{shards + 1:05}.safetensors"
        tensors = {
            f"model.layers.{shard}.experts.{n}.weight": {
                "dtype": "U8",
                "shape": [each],
                "data_offsets": [n * each, (n + 1) * each],
            }
            for n in range(TENSORS)
        }
        weight_map.update(dict.fromkeys(tensors, name))
        header = json.dumps(tensors).encode()
        (folder / name).write_bytes(len(header).to_bytes(8, "little") + header)
        os.truncate(folder / name, 8 + len(header) + each * TENSORS)
    (folder / "config.json").write_text("{}")
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": weight_map}))
    return {path.name: _entry(path) for path in folder.iterdir()}


def _entry(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        lfs = {"oid": hashlib.file_digest(file, "sha256").hexdigest(), "size": file.tell(), "pointerSize": 130}
    return {"type": "file", "path": path.name, "size": lfs["size"], "oid": "0" * 40, "lfs": lfs}


@contextlib.contextmanager
def serving(folder: Path, listing: dict[str, dict[str, Any]]) -> Iterator[str]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            route = urlsplit(self.path).path
            if "/resolve/" in route:
                entry = listing[route.rpartition("/")[2]]
                self._begin(entry["size"], {"X-Repo-Commit": COMMIT, "ETag": entry["lfs"]["oid"]})
                if self.command == "GET":
                    with (folder / entry["path"]).open("rb") as file:
                        self.connection.sendfile(file)
                return
            about = {"id": REPO, "sha": COMMIT, "siblings": [{"rfilename": name} for name in listing]}
            body = json.dumps(list(listing.values()) if "/tree/" in route else about).encode()
            self._begin(len(body), {})
            self.wfile.write(body)

        def do_HEAD(self) -> None:
            self.do_GET()

        def _begin(self, length: int, headers: dict[str, str]) -> None:
            self.send_response_only(200)
            for name, value in {**headers, "Content-Length": str(length)}.items():
                self.send_header(name, value)
            self.end_headers()

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
