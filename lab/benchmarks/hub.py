"""A Hub on loopback that sends made-up checkpoints at little cost, so that the clients are what is measured."""

from __future__ import annotations

import contextlib
import hashlib
import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import urlsplit

COMMIT = "c" * 40
REPO = "bench/model"
# About as many as in a shard of MiniMax-M2.5.
TENSORS = 768
ZEROS = memoryview(bytes(1 << 20))


@dataclass(frozen=True)
class File:
    head: bytes
    zeros: int = 0

    def pieces(self) -> Iterator[bytes | memoryview]:
        yield self.head
        for start in range(0, self.zeros, len(ZEROS)):
            yield ZEROS[: self.zeros - start]

    def entry(self, name: str) -> dict[str, Any]:
        hashed, size = hashlib.sha256(), len(self.head) + self.zeros
        for piece in self.pieces():
            hashed.update(piece)
        lfs = {"oid": hashed.hexdigest(), "size": size, "pointerSize": 130}
        return {"type": "file", "path": name, "size": size, "oid": "0" * 40, "lfs": lfs}


def checkpoint(shards: int, total_bytes: int) -> dict[str, File]:
    each, weight_map, files = total_bytes // shards // TENSORS, {}, {"config.json": File(b"{}")}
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
        files[name] = File(len(header).to_bytes(8, "little") + header, each * TENSORS)
    return {**files, "model.safetensors.index.json": File(json.dumps({"weight_map": weight_map}).encode())}


@contextlib.contextmanager
def serving(files: dict[str, File]) -> Iterator[str]:
    listing = {name: file.entry(name) for name, file in files.items()}

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            route = urlsplit(self.path).path
            if "/resolve/" in route:
                entry = listing[route.rpartition("/")[2]]
                self._begin(entry["size"], {"X-Repo-Commit": COMMIT, "ETag": entry["lfs"]["oid"]})
                if self.command == "GET":
                    for piece in files[entry["path"]].pieces():
                        self.connection.sendall(piece)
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
