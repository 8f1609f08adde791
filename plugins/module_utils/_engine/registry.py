"""The names of images, and the calls to skopeo."""

from __future__ import annotations

import base64
import contextlib
import json
import os
import platform
import re
import shutil
import tarfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, TypedDict

from .._base import bounded, commands, fs
from .._base.errors import Refusal
from .._host import machine

DIGEST = r"(?:@(sha256:[0-9a-f]{64}))?"
IN_REGISTRY = re.compile(rf"(docker://(?:[\w.-]+(?::\d+)?/)?[a-z0-9][a-z0-9._/-]*)(:\w[\w.-]{{0,127}})?{DIGEST}", re.A)
IN_ARCHIVE = re.compile(rf"(oci-archive:/[^:@\x00-\x1f]+)(){DIGEST}")
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
INSPECT_TIMEOUT = 300
REMEDY = "Check the image's name, the host's network and proxy, and vllm_engine_registry_logins."
NO_ARCHIVE = "Write it with `skopeo copy docker://IMAGE oci-archive:FILE`, and put it on every host."


class Login(TypedDict):
    registry: str
    username: str
    password: str


@dataclass(frozen=True)
class Reference:
    name: str
    tag: str = ""
    digest: str = ""

    @classmethod
    def parse(cls, text: str) -> Reference | None:
        found = IN_REGISTRY.fullmatch(text) or IN_ARCHIVE.fullmatch(text)
        return cls(*found.groups("")) if found else None

    @property
    def archive(self) -> Path | None:
        return Path(self.name.partition(":")[2]) if self.name.startswith("oci-archive:") else None

    def __str__(self) -> str:
        return f"{self.name}@{self.digest}" if self.digest else self.name + self.tag


@dataclass(frozen=True)
class Skopeo:
    logins: Sequence[Login] = field(default=(), repr=False)

    def pin(self, image: Reference) -> Reference:
        """With the digest that it has now. It stays as it is on a host that lacks the archive, or skopeo."""
        if image.digest or not (image.archive.is_file() if image.archive else is_installed("skopeo")):
            return image
        if image.archive:
            return replace(image, digest=digest_in(image.archive))
        return replace(image, digest=f"sha256:{fs.digest_of(self._inspect('--raw', str(image)).encode())}")

    def layers(self, image: Reference) -> list[dict[str, Any]]:
        """Of the variant for this host. An image that has none is refused."""
        manifest = bounded.parse_json(f"The manifest of {image}", self._inspect("--raw", str(image)))
        if variants := manifest.get("manifests"):
            by_platform = {_platform(each.get("platform", {})): each["digest"] for each in reversed(variants)}
            require_platform(image, list(by_platform))
            return self.layers(replace(image, digest=by_platform[own_platform()]))
        self.config(image, str(image))
        return list(manifest.get("layers", []))

    def config(self, image: Reference, place: str) -> dict[str, Any]:
        found = bounded.parse_json(f"The config of {image}", self._inspect("--config", place))
        require_platform(image, [_platform(found)])
        return dict(found.get("config") or {})

    def copy(self, image: Reference, layout: Path) -> str:
        """Into an OCI layout, where the layers that an earlier try has finished are kept. Returns its place there."""
        place = f"oci:{layout}:engine"
        how = ["--quiet", "--retry-times=5", "--remove-signatures", "--dest-oci-accept-uncompressed-layers"]
        self._run([f"--tmpdir={layout}", "copy", *how], [image.name if image.archive else str(image), place], None)
        return place

    def _inspect(self, part: str, place: str) -> str:
        return self._run(["inspect", "--retry-times=2", part], [place], INSPECT_TIMEOUT)

    def _run(self, command: Sequence[str], places: Sequence[str], timeout: float | None) -> str:
        """The logins go through a file in memory. Without any, skopeo uses those of `skopeo login`."""
        auths = {
            each["registry"]: {"auth": base64.b64encode(f"{each['username']}:{each['password']}".encode()).decode()}
            for each in self.logins
        }
        with open(os.memfd_create("logins"), "w", encoding="ascii") as file:
            json.dump({"auths": auths}, file)
            file.flush()
            argv = ["skopeo", *command, *([f"--authfile=/proc/self/fd/{file.fileno()}"] if auths else []), *places]
            return commands.run(argv, remedy=REMEDY, timeout=timeout, pass_fds=[file.fileno()])


def is_installed(program: str) -> bool:
    return bool(shutil.which(program, path=f"{os.environ.get('PATH', '')}:{machine.PATH}"))


def digest_in(archive: Path) -> str:
    """skopeo would unpack the whole archive to tell."""
    with _opened(archive) as read:
        (digest,) = {str(each["digest"]) for each in read("index.json")["manifests"]}
    return digest


def layers_in(archive: Path, digest: str) -> list[dict[str, Any]]:
    """One for several platforms counts as a single compressed layer."""
    with _opened(archive) as read:
        layers = read(f"blobs/{digest.replace(':', '/')}").get("layers")
    return list(layers or [{"size": archive.stat().st_size, "mediaType": "gzip"}])


@contextlib.contextmanager
def _opened(archive: Path) -> Iterator[Callable[[str], Any]]:
    """Gives a function that reads one of its JSON files."""
    try:
        with tarfile.open(archive) as packed:

            def read(name: str) -> Any:
                (file,) = islice(
                    filter(None, (packed.extractfile(it) for it in packed if Path(it.name) == Path(name))), 1
                )
                return bounded.parse_json(str(archive), file.read(bounded.USUAL.size + 1))

            yield read
    except FileNotFoundError as error:
        raise Refusal(f"There is no archive at {archive} on this host.", NO_ARCHIVE) from error
    except (tarfile.TarError, EOFError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise Refusal(f"{archive} is not a whole OCI archive of one image.", NO_ARCHIVE) from error


def own_platform() -> str:
    return f"linux/{ARCHITECTURES.get(platform.machine(), platform.machine())}"


def require_platform(image: Reference, offered: Sequence[str]) -> None:
    if own_platform() not in offered:
        listed = " and ".join(sorted(each for each in offered if "unknown" not in each))
        cause = f"{image} is built for {listed}, and this host is {own_platform()}."
        raise Refusal(cause, "Name the image's tag for this architecture.")


def _platform(described: Mapping[str, Any]) -> str:
    return f"{described.get('os')}/{described.get('architecture')}"
