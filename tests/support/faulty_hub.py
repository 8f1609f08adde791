"""A local Hub with a paged listing, ranges, Xet storage, and faults on request."""

import json
import struct
import threading
import time
from collections import defaultdict
from urllib.parse import parse_qs, urlsplit

from support import FakeHub

INDEX = "model.safetensors.index.json"
PAGE = 50
XET_CHUNK = 64 << 10


def safetensors(tensor, data):
    header = json.dumps({tensor: {"dtype": "U8", "shape": [len(data)], "data_offsets": [0, len(data)]}}).encode()
    return struct.pack("<Q", len(header)) + header + data


def checkpoint(count, size=64, salt=0):
    """Numbered as MiniMax-M2.5 is: from 0, and "of" one more than there are."""
    shards = {f"layer.{n}": f"model-{n:05}-of-{count + 1:05}.safetensors" for n in range(count)}
    files = {name: safetensors(tensor, bytes([salt]) * size) for tensor, name in shards.items()}
    return {**files, INDEX: json.dumps({"weight_map": shards}).encode(), "config.json": b"{}"}


class FaultyHub(FakeHub):
    """`faults[name]` holds what the next downloads of a file get: a reply, or a function of the right reply."""

    def __init__(self, files):
        super().__init__(files)
        self.faults = defaultdict(list)
        self.offsets = defaultdict(list)
        self.tokens = set()
        self.next_pages_at = None
        self.xet = None  # or "works", or "hangs"
        self.xet_tokens_at = self.xet_storage_at = None
        self.through_xet = []
        self.closing = threading.Event()

    @property
    def shards(self):
        return sorted(name for name in self.files if name.startswith("model-"))

    def __call__(self, request):
        self.tokens.add(request.headers.get("Authorization"))
        here = f"http://{request.headers['Host']}"
        if request.route.startswith("/xet/"):
            return self._xet(request, here)
        if "/tree/" in request.route:
            return self.faults["tree"].pop(0) if self.faults["tree"] else self._page(request, here)
        reply = super().__call__(request)
        name = request.route.partition(f"/resolve/{self.COMMIT}/")[2]
        if name not in self.files:
            return reply
        status, body, headers = reply
        if request.command == "HEAD":
            route = f"{self.xet_tokens_at or here}/xet/token"
            xet = {"X-Xet-Hash": headers["ETag"].strip('"'), "X-Xet-Refresh-Route": route}
            return status, body, {**headers, **(xet if self.xet and name in self.shards else {})}
        first, _, last = request.headers.get("Range", "bytes=0-")[6:].partition("-")
        start = int(first)
        if last:  # the fit reading a header, which is no download
            return 206, body[start : int(last) + 1]
        self.offsets[name].append(start)
        if start:
            status, headers = 206, {**headers, "Content-Range": f"bytes {start}-{len(body) - 1}/{len(body)}"}
        fault = self.faults[name].pop(0) if self.faults[name] else lambda *reply: reply
        return fault(status, body[start:], headers) if callable(fault) else fault

    def cut(self, after, then=lambda: None):
        def fault(status, body, headers):
            def pieces():
                yield body[:after]
                then()

            return status, pieces(), {**headers, "Content-Length": len(body)}

        return fault

    def stall(self, after):
        return self.cut(after, self.closing.wait)

    def trickle(self, seconds, steps=16):
        def fault(status, body, headers):
            def pieces():
                step = len(body) // steps + 1
                for start in range(0, len(body), step):
                    yield body[start : start + step]
                    time.sleep(seconds / steps)

            return status, pieces(), {**headers, "Content-Length": len(body)}

        return fault

    def _page(self, request, here):
        start = int(parse_qs(urlsplit(request.path).query).get("cursor", [0])[0])
        link = f'<{self.next_pages_at or here}{request.route}?recursive=true&cursor={start + PAGE}>; rel="next"'
        names = list(self.files)[start : start + PAGE]
        return 200, [self.entry(name) for name in names], {"Link": link} if start + PAGE < len(self.files) else {}

    def _xet(self, request, here):
        """Each file is one block of uncompressed chunks."""
        if request.route == "/xet/token":
            storage = f"{self.xet_storage_at or here}/xet"
            access = {"casUrl": storage, "accessToken": "short-lived", "exp": int(time.time()) + 3600}
            names = ("X-Xet-Cas-Url", "X-Xet-Access-Token", "X-Xet-Token-Expiration")
            return 200, access, dict(zip(names, access.values()))
        if self.xet == "hangs":
            self.closing.wait()
        key = request.route.rpartition("/")[2]
        name = next((name for name in self.shards if self.entry(name)["lfs"]["oid"] == key), None)
        if not name or "/v2/" in request.route:
            return 404, b""
        data = self.files[name]
        chunks = [data[start : start + XET_CHUNK] for start in range(0, len(data), XET_CHUNK)]
        block = b"".join((b"\0" + len(chunk).to_bytes(3, "little")) * 2 + chunk for chunk in chunks)
        if "/block/" in request.route:
            self.through_xet.append(name)
            return 206, block
        if not request.headers.get("Range", "bytes=0-").startswith("bytes=0-"):
            return 416, b""
        span = {"start": 0, "end": len(chunks)}
        source = {"range": span, "url": f"{here}/xet/block/{key}", "url_range": {"start": 0, "end": len(block) - 1}}
        terms = [{"hash": key, "unpacked_length": len(data), "range": span}]
        return {"offset_into_first_range": 0, "terms": terms, "fetch_info": {key: [source]}}
