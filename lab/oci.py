"""Writes container images from a host's own files: `python3 oci.py LAYOUT TAG CONFIG TAR_ARGUMENT...`, on that host.

Layers are not compressed, since that would take minutes for a real engine.
"""

from __future__ import annotations

import hashlib
import json
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

KIND = "application/vnd.oci.image."


def write(layout: Path, tag: str, config: Mapping[str, Any], tar_arguments: Sequence[str]) -> None:
    """An image of one layer. `config` is laid over that of one for this machine."""
    with subprocess.Popen(["tar", "--create", "--numeric-owner", *tar_arguments], stdout=subprocess.PIPE) as tar:
        layer = _blob(layout, "layer.v1.tar", iter(lambda: tar.stdout.read(1 << 20) if tar.stdout else b"", b""))
    if tar.returncode:
        raise SystemExit("tar failed.")
    usual = {"os": "linux", "architecture": "amd64", "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]}}
    described = _blob(layout, "config.v1+json", [json.dumps({**usual, **config}).encode()])
    manifest = {"schemaVersion": 2, "mediaType": f"{KIND}manifest.v1+json", "config": described, "layers": [layer]}
    entry = _blob(layout, "manifest.v1+json", [json.dumps(manifest).encode()])
    named = {**entry, "annotations": {"org.opencontainers.image.ref.name": tag}}
    (layout / "index.json").write_text(json.dumps({"schemaVersion": 2, "manifests": [named]}))
    (layout / "oci-layout").write_text('{"imageLayoutVersion": "1.0.0"}')


def _blob(layout: Path, kind: str, pieces: Iterable[bytes]) -> dict[str, Any]:
    folder, digest = layout / "blobs/sha256", hashlib.sha256()
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "partial").open("wb") as file:
        for piece in pieces:
            digest.update(piece)
            file.write(piece)
    size = (folder / "partial").rename(folder / digest.hexdigest()).stat().st_size
    return {"mediaType": KIND + kind, "digest": f"sha256:{digest.hexdigest()}", "size": size}


if __name__ == "__main__":
    write(Path(sys.argv[1]), sys.argv[2], json.loads(sys.argv[3]), sys.argv[4:])
