"""From what was asked for to one exact build: which engines on the host are it, and else where to get it."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .._base import fs
from .._base.errors import Refusal
from .._base.web import Unreachable
from .._spec.lock import Lock, is_same, versions
from . import cuda, receipts, requirements
from . import source as sources
from .receipts import Receipt
from .registry import Login
from .uv import Build, Uv


@dataclass(frozen=True)
class Wanted:
    source: str
    root: Path
    variant: str = ""
    driver: str = ""
    index: str = sources.INDEX
    package_index: str = ""
    wheelhouse: str | None = None
    python: str = "3.12"
    cache_dir: str | None = None
    pins: Sequence[str] | None = None
    lock: Lock | None = None
    kernels: str = "auto"
    on_edit: str = "fail"
    serving: str = ""
    logins: Sequence[Login] = field(default=(), repr=False)

    @property
    def fetches_kernels(self) -> bool:
        return self.kernels == "required" or (self.kernels == "auto" and self.driver != cuda.NO_DRIVER)

    @property
    def uv(self) -> Uv:
        return Uv(self.root, self.cache_dir, self.package_index, self.wheelhouse)


@dataclass(frozen=True)
class Recipe:
    wanted: Wanted
    source: str
    build: str
    variants: list[str]
    pins: list[str]
    python: str

    @classmethod
    def of(cls, wanted: Wanted) -> Recipe:
        pins = requirements.merge(wanted.pins or [])
        kind = sources.kind_of(wanted.source)
        if kind == "folder" and (known := receipts.receipt(Path(wanted.source))):
            source, build, python = known["source"], known["lock"]["build"], known["python"]
            variants, pins = [known["lock"]["variant"]], known["pins"] if wanted.pins is None else pins
        else:
            variants, python = cuda.variants(wanted.variant, wanted.driver), wanted.python
            source = wanted.source.lstrip("v") if kind == "version" else wanted.source
            if kind == "nightly":
                source = sources.nightly_commit(wanted.index, variants)
            elif kind != "commit" and not wanted.variant:
                # A wheel is what it is, and PyPI has a release's default variant.
                variants = [*variants, ""] if kind == "version" and "" not in variants else [""]
            build = _identity(source)
        if wanted.lock:
            if wanted.lock["build"] != build:
                cause = f"{source} on this host is not the build that the profile's lock or the other hosts have."
                raise Refusal(cause, f"Copy that wheel here. Its SHA-256 is {wanted.lock['build']}.")
            variants = [wanted.lock["variant"]]
        return cls(wanted, source, build, variants, pins, python)

    def installed(self) -> dict[Path, Receipt]:
        """The engines that fit, all with the same packages. First comes the one that was named, or is serving."""
        engines = receipts.installed(self.wanted.root)
        for favourite in map(Path, filter(None, [self.wanted.serving, self.wanted.source])):
            if favourite.is_absolute() and favourite.is_dir() and (known := receipts.receipt(favourite)):
                engines = {favourite: known, **engines}
        fitting = {folder: known for folder, known in engines.items() if self._is_met_by(known)}
        lock = self.wanted.lock or next((known["lock"] for known in fitting.values()), None)
        return {folder: known for folder, known in fitting.items() if lock and is_same(known["lock"], lock)}

    def _is_met_by(self, known: Receipt) -> bool:
        is_alike = (known["lock"]["build"], known["pins"], known["python"]) == (self.build, self.pins, self.python)
        return is_alike and known["lock"]["variant"] in self.variants

    def locate(self, lock: Lock | None) -> Build:
        wanted, kind, variants = self.wanted, sources.kind_of(self.source), [lock["variant"]] if lock else self.variants
        if kind in ("url", "wheel"):
            if _identity(self.source) != self.build:
                raise Refusal(f"{self.source} has changed since the engine was installed.", "Give it as engine=.")
            version = sources.wheel_version(self.source)
            address = Path(self.source).as_uri() if kind == "wheel" else self.source
            return Build(version, f"vllm @ {address}", variants[0], torch_backend=cuda.label(version) or variants[0])
        found = None
        if kind == "commit" or not ("" in variants or wanted.wheelhouse):
            found = sources.require_wheel(wanted.index, self.source, variants)
        elif not (wanted.wheelhouse or wanted.package_index):
            # Failing that, PyPI's build may still suit the driver, and is checked against it.
            with contextlib.suppress(Unreachable):
                found = sources.find_wheel(wanted.index, self.source, [each for each in variants if each])
        if not found:
            return Build(self.source, f"vllm=={self.source}", variants[-1])
        variant, url = found
        version, index = sources.wheel_version(url), sources.build_index(wanted.index, self.source, variant)
        if kind == "version" and version.partition("+")[0] != self.source:
            raise Refusal(f"The index offers {version} as the release {self.source}.", "Repair the mirror.")
        return Build(version, f"vllm @ {url}", variant, index, cuda.label(version) or variant)

    def name(self, lock: Lock | None) -> str:
        """The same on every host that has the same packages, so that their releases get the same id."""
        kind = sources.kind_of(self.source)
        title = sources.wheel_version(self.source) if kind in ("url", "wheel") else self.source
        title = f"g{title[:12]}" if kind == "commit" else re.sub(r"[^\w.]", "-", title)
        content = fs.fingerprint([versions(lock), self.pins, self.python])[:8] if lock else "unresolved"
        return "-".join(filter(None, [title, lock["variant"] if lock else "", content]))


def _identity(source: str) -> str:
    if sources.kind_of(source) != "wheel":
        return source
    if not Path(source).is_file():
        raise Refusal(f"There is no wheel at {source} on this host.", "Copy it there, or give its URL.")
    return fs.digest(Path(source))
