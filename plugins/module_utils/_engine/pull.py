"""Makes an engine of a container image: pulls it, unpacks it, and finds vLLM in it. Whole or not at all."""

from __future__ import annotations

import contextlib
import re
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .._base import commands, fs, secrets
from .._base.errors import Refusal
from .._base.progress import Report, metered, size
from .._base.pruning import bytes_under
from .._host import cell, machine, systemd
from .._host.root import Root
from .._spec.lock import Lock, package_of
from . import cuda, integrity, receipts, registry
from .execution import Execution
from .image import ROOT, Image
from .receipts import Contents, Receipt
from .recipe import Wanted
from .registry import Reference, Skopeo

# An estimate of how much larger a compressed layer gets, with the bytecode that is added.
EXPANSION = 3
# A unit has its own.
LEFT_OUT = ("HOME", "HOSTNAME", "USER", "CUDA_VISIBLE_DEVICES")
SURVEY = """
import importlib.metadata, json, sys
found = list(importlib.metadata.distributions())
places = {str(each.locate_file("")) for each in found}
with open("out", "w") as file:
    json.dump([[it for it in sys.path if it in places], [[it.metadata["Name"], it.version] for it in found]], file)
"""
TIMEOUT = 3600
NO_VLLM = "Name an image that has `vllm` on its PATH, such as docker://vllm/vllm-openai:latest."


@dataclass(frozen=True)
class Pull:
    wanted: Wanted
    image: Reference

    @classmethod
    def of(cls, wanted: Wanted) -> Pull | None:
        """None unless an image is meant, by its name or by the folder that it was unpacked to."""
        known = receipts.receipt(Path(wanted.source)) if Path(wanted.source).is_dir() else None
        image = Reference.parse(known["source"] if known else wanted.source)
        return cls(wanted, Skopeo(wanted.logins).pin(image)) if image else None

    @property
    def name(self) -> str:
        return f"image-{self.image.digest.partition(':')[2][:12] or 'unresolved'}"

    def installed(self) -> dict[Path, Receipt]:
        """The one that was named, or is serving, comes first."""
        found = [each for each in receipts.installed(self.wanted.root).items() if each[1]["source"] == str(self.image)]
        return dict(sorted(found, key=lambda each: str(each[0]) not in (self.wanted.source, self.wanted.serving)))

    def install(self, report: Report) -> Path:
        for program in ("skopeo", "umoci"):
            if not registry.is_installed(program):
                raise Refusal(f"An image needs {program}, which this host lacks.", "Install it, or put it on the PATH.")
        with self._workshop() as (layout, partial):
            config = self._fetch(layout, report)
            try:
                self._unpack(layout, partial, report)
                receipt = self._examine(partial, _variables(config.get("Env") or []), report)
            finally:
                shutil.rmtree(layout)
            report("noting the engine's files")
            integrity.seal(partial)
            fs.write_json(partial / receipts.RECEIPT, receipt)
            commands.run(["sync", "--file-system", partial])
            return partial.rename(receipts.free_folder(self.wanted.root, self.name))

    @contextlib.contextmanager
    def _workshop(self) -> Iterator[tuple[Path, Path]]:
        """The layers of a cut pull stay for the next try. The image's setuid programs are out of the host's reach."""
        root = self.wanted.root
        layout, partial = (root / f"{receipts.PARTIAL}{each}" for each in (self.name, uuid.uuid4().hex[:8]))
        for left in (*root.glob(f"{receipts.PARTIAL}*"), *layout.glob("oci[!-]*"), *layout.glob("oci-put-*")):
            if left != layout:
                shutil.rmtree(left, ignore_errors=True) if left.is_dir() else left.unlink()
        try:
            partial.mkdir(mode=0o700)
            yield layout, partial
        except Refusal as refusal:
            raise Refusal(refusal.cause, f"Nothing was installed. {refusal.remedy}") from refusal
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def _fetch(self, layout: Path, report: Report) -> dict[str, Any]:
        skopeo, root = Skopeo(self.wanted.logins), self.wanted.root
        if archive := self.image.archive:
            if (digest := registry.digest_in(archive)) != self.image.digest:
                cause = f"{archive} on this host holds {digest}, and the run is for {self.image.digest}."
                raise Refusal(cause, "Put the same archive on every host.")
            layers = registry.layers_in(archive, digest)
        else:
            layers = skopeo.layers(self.image)
        total = sum(each["size"] for each in layers)
        unpacked = sum(each["size"] * (1 if each["mediaType"].endswith("tar") else EXPANSION) for each in layers)
        there = bytes_under(layout) if layout.exists() else 0
        if (free := fs.free_bytes(root)) < (needed := total + unpacked - there):
            cause = f"{self.image} takes about {size(needed)} while it is unpacked, and {root} has {size(free)} free."
            raise Refusal(cause, "Free some space with the prune playbook, or set vllm_host_dir to a larger disk.")
        layout.mkdir(mode=0o700, exist_ok=True)
        with metered(f"pulling {self.image.name}", total, lambda: there + free - fs.free_bytes(root), report):
            place = skopeo.copy(self.image, layout)
        try:
            return skopeo.config(self.image, place)
        except Refusal:
            shutil.rmtree(layout)
            raise

    def _unpack(self, layout: Path, partial: Path, report: Report) -> None:
        root, free = Root(partial / ROOT), fs.free_bytes(partial)
        with metered("unpacking it", 0, lambda: free - fs.free_bytes(partial), report):
            commands.run(["umoci", "raw", "unpack", f"--image={layout}:engine", root.path], remedy="Run this again.")
        root.path.chmod(0o755)
        for name in ("dev", "proc", "sys", "run", "tmp", "var/tmp", "etc"):
            root.locate(name).mkdir(parents=True, exist_ok=True)
        # Mount points, made now so that they are no edit later.
        for place in (root.locate(each.parent) / each.name for each in cell.HOSTS_FILES):
            place.unlink(missing_ok=True)
            place.touch()

    def _examine(self, partial: Path, env: dict[str, str], report: Report) -> Receipt:
        root = Root(partial / ROOT)
        if not ((vllm := root.which("vllm", env["PATH"])) and (python := _python_of(root, vllm, env["PATH"]))):
            raise Refusal(f"{self.image} has no vLLM.", NO_VLLM)
        contents = Contents(env=env, vllm=vllm, python=python, packages=[])
        with tempfile.TemporaryDirectory() as scratch:
            Image(partial, contents).run(Execution([python, "-c", SURVEY], Path(scratch), {}, TIMEOUT, remedy=NO_VLLM))
            contents["packages"], versions = cell.read_json(Path(scratch, "out"))
        packages = {package_of(name or ""): version for name, version in reversed(versions)}
        if "vllm" not in packages:
            raise Refusal(f"The Python of {self.image} has no package vllm.", NO_VLLM)
        report("checking the engine's CUDA")
        needed, checks = cuda.inspect(Image(partial, contents), "", self.wanted.driver)
        report("compiling its bytecode")
        _compile(root, contents)
        lock = Lock(build=str(self.image), variant="", packages=[f"{it}=={packages[it]}" for it in sorted(packages)])
        return Receipt(
            format=receipts.FORMAT,
            source=str(self.image),
            pins=[],
            python=python,
            lock=lock,
            cuda=needed,
            checks=checks,
            image=contents,
        )


def _variables(listed: Sequence[str]) -> dict[str, str]:
    """Without those that hold a secret, since they go into a unit."""
    given = {"PATH": machine.PATH, **dict(each.partition("=")[::2] for each in listed)}
    hidden = {*LEFT_OUT, *(name for name, _secret in secrets.find(given, are_variables=True))}
    usable = (name for name in given if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) and name not in hidden)
    return {name: given[name] for name in usable if systemd.fits_environment(given[name])}


def _python_of(root: Root, vllm: str, search_path: str) -> str | None:
    """The one that its script names, or else the one beside it."""
    with root.locate(vllm).open("rb") as script:
        named = re.findall(r"^#!(/\S*/python[\d.]*)$", script.readline(4096).decode(errors="replace").strip())
    candidates = (*named, str(Path(root.name_of(root.locate(vllm))).with_name("python3")), "python3")
    return next(filter(None, (root.which(each, search_path) for each in candidates)), None)


def _compile(root: Root, contents: Contents) -> None:
    """The service cannot write bytecode, and would compile everything again at each start. Some files never compile."""
    walls = ["unshare", "--net", "bwrap", "--die-with-parent", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"]
    view = ["--bind", str(root.path), "/", "--dev", "/dev", "--proc", "/proc"]
    command = [contents["python"], "-m", "compileall", "-qq", "-j0", *contents["packages"]]
    commands.attempt([*walls, *view, *command], env={"PATH": machine.PATH}, timeout=TIMEOUT)
