"""Installs one vLLM build into a folder of its own, whole or not at all. An engine is never changed after."""

from __future__ import annotations

import contextlib
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from .._base import fs
from .._base.checks import Check, Status, check
from .._base.commands import run
from .._base.errors import Refusal
from .._base.progress import Report, metered, silent, size, some
from .._spec.lock import Lock, package_of
from .._spec.release import Engine
from . import cuda, integrity, kernels, receipts, runtimes
from . import source as sources
from .environment import Environment
from .pull import Pull
from .receipts import Receipt
from .recipe import Recipe, Wanted
from .uv import Build, Uv

# An engine with CUDA's libraries, and FlashInfer's kernels. The second is an estimate from its earlier releases.
CUDA_ENGINE_BYTES = 9 * 10**9
KERNELS_BYTES = 8_500_000_000
NAMED_EDITS = 20

Result = dict[str, Any]


def resolve(wanted: Wanted, *, dry_run: bool = False, report: Report = silent) -> Result:
    """The lock of the engine that `ensure` would give, without installing it."""
    if _is_foreign(wanted) or Pull.of(wanted):
        return {"lock": None}
    recipe = Recipe.of(wanted)
    lock = next((known["lock"] for known in recipe.installed().values()), None)
    if not (lock or dry_run):
        with _turn(wanted.root, report), _workshop(recipe) as partial:
            lock = _resolve(recipe, recipe.locate(None), partial, report)
    return {"lock": lock}


def hashed(wanted: Wanted, *, dry_run: bool = False, report: Report = silent) -> Result:
    """The lock of an installed engine. If its install noted no hashes, they are those that the indexes have now."""
    recipe = Recipe.of(wanted)
    if not (engines := recipe.installed()):
        raise Refusal(f"The collection has not installed {wanted.source} on this host.", "Pivot to it first.")
    folder, lock = next((folder, known["lock"]) for folder, known in engines.items())
    if lock.get("hashes"):
        return {"lock": lock}
    report("looking up the hashes of its packages")
    with _traceless(wanted.uv) as uv:
        return {"lock": {**lock, "hashes": uv.hashes(folder, recipe.locate(lock), lock["packages"])}}


def ensure(wanted: Wanted, *, dry_run: bool = False, report: Report = silent) -> Result:
    if _is_foreign(wanted):
        return _foreign(wanted)
    recipe = Pull.of(wanted) or Recipe.of(wanted)
    engines = recipe.installed()
    edited: dict[Path, list[str]] = {}
    for folder, known in engines.items():
        if wanted.kernels == "required" and not _has_kernels(known):
            continue
        cuda.require_driver(known["cuda"], wanted.driver, f"The engine {folder.name}")
        if not (edits := integrity.edits(folder, remember=not dry_run)):
            return _result(wanted, folder, known, _pristine(edited))
        edited[folder] = edits
        if wanted.on_edit == "warn":
            break
    if edited and wanted.on_edit != "repair":
        folder, edits = next(iter(edited.items()))
        return _with_edits(wanted, folder, engines[folder], edits)
    lock = wanted.lock or next((known["lock"] for known in engines.values()), None)
    if dry_run:
        return _planned_pull(recipe) if isinstance(recipe, Pull) else _planned(recipe, lock)
    with _turn(wanted.root, report):
        arrived = [folder for folder in recipe.installed() if folder not in engines]
        if arrived:
            folder = arrived[0]
        else:
            folder = recipe.install(report) if isinstance(recipe, Pull) else _install(recipe, lock, report)
    return {**_result(wanted, folder, recipe.installed()[folder], _pristine(edited)), "changed": not arrived}


def _with_edits(wanted: Wanted, folder: Path, known: Receipt, edits: list[str]) -> Result:
    remedy = "-e vllm_engine_on_edit=repair installs a clean copy beside it."
    try:
        runtimes.describe(folder)
    except Refusal as refusal:
        raise Refusal(_edited(folder, edits, "fail", remedy)["detail"], remedy) from refusal
    status: Status = "warn" if wanted.on_edit == "warn" else "fail"
    return {**_result(wanted, folder, known, _edited(folder, edits, status, remedy)), "edits": edits}


def _is_foreign(wanted: Wanted) -> bool:
    return sources.kind_of(wanted.source) == "folder" and not receipts.receipt(Path(wanted.source))


def _foreign(wanted: Wanted) -> Result:
    """An environment that someone else made is theirs to patch, so nothing in it fails the gate."""
    folder, remedy = Path(wanted.source), "Give engine= a build to install."
    engine, edits = runtimes.describe(folder), integrity.edits(folder)
    checks = [_installed(engine), *([_edited(folder, edits, "warn", remedy)] if edits else [])]
    if wanted.pins:
        detail = f"The collection did not install {folder}, so it has not applied {some(list(wanted.pins))}."
        checks.append(check("pins", "warn", detail, remedy))
    return {"engine": engine, "lock": None, "edits": edits, "checks": checks}


def _planned(recipe: Recipe, lock: Lock | None) -> Result:
    build, serving = recipe.locate(lock), Path(recipe.wanted.serving or "/nonexistent")
    # Resolving takes an interpreter like the new engine's, and check mode must not install one.
    if not lock and (known := receipts.receipt(serving)) and known["python"] == recipe.python:
        with _traceless(recipe.wanted.uv) as uv:
            lock = Lock(build=recipe.build, variant=build.variant, packages=uv.resolve(serving, build, recipe.pins))
    folder = receipts.free_folder(recipe.wanted.root, recipe.name(lock))
    return _foreseen(folder, recipe.source, build.variant, lock)


def _planned_pull(pull: Pull) -> Result:
    return _foreseen(receipts.free_folder(pull.wanted.root, pull.name), str(pull.image), "", None)


def _foreseen(folder: Path, source: str, variant: str, lock: Lock | None) -> Result:
    engine = Engine(id=folder.name, path=str(folder), version=None, source=source, variant=variant)
    checks = [check("installed", "skipped", f"{source} would be installed in {folder.parent}.")]
    return {"changed": True, "engine": engine, "lock": lock, "edits": [], "checks": checks}


def _result(wanted: Wanted, folder: Path, known: Receipt, files: Check) -> Result:
    engine, packages = runtimes.describe(folder), known["lock"]["packages"]
    checks = [_installed(engine), *known["checks"], files]
    if "image" in known and (unmet := sorted(set(wanted.pins or ()) - {*packages, *map(package_of, packages)})):
        detail = f"An image is used as it is, so {some(unmet)} is not applied."
        checks.append(check("pins", "warn", detail, "Name an image that has it, or take the pin away."))
    return {"engine": engine, "lock": known["lock"], "edits": [], "checks": checks}


def _installed(engine: Engine) -> Check:
    variant = f", variant {engine['variant']}" if engine["variant"] else ""
    return check("installed", "pass", f"vLLM {engine['version']} from {engine['source']}{variant}")


def _pristine(edited: dict[Path, list[str]]) -> Check:
    passed_over = "".join(f" It replaces {folder.name}, with {some(edits)}." for folder, edits in edited.items())
    return check("files", "pass", f"Every file is as it was installed.{passed_over}")


def _edited(folder: Path, edits: list[str], status: Status, remedy: str) -> Check:
    return check("files", status, f"{folder} was changed after its install: {some(edits, NAMED_EDITS)}.", remedy)


def _has_kernels(known: Receipt) -> bool:
    """An image has all that it will ever have."""
    return "image" in known or any((each["name"], each["status"]) == ("kernels", "pass") for each in known["checks"])


def _turn(root: Path, report: Report) -> contextlib.AbstractContextManager[None]:
    return fs.locked(root / ".lock", lambda: report("waiting for another install"))


@contextlib.contextmanager
def _traceless(uv: Uv) -> Iterator[Uv]:
    with tempfile.TemporaryDirectory() as cache:
        yield replace(uv, cache_dir=cache)


@contextlib.contextmanager
def _workshop(recipe: Recipe) -> Iterator[Path]:
    """An empty environment. Its name is new each time, since the uv of a killed run may still be writing."""
    root = recipe.wanted.root
    for abandoned in root.glob(f"{receipts.PARTIAL}*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    partial = root / f"{receipts.PARTIAL}{uuid.uuid4().hex[:8]}"
    try:
        recipe.wanted.uv.create(partial, recipe.python)
        yield partial
    except Refusal as refusal:
        raise Refusal(refusal.cause, f"Nothing was installed. {refusal.remedy}") from refusal
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _resolve(recipe: Recipe, build: Build, partial: Path, report: Report) -> Lock:
    report(f"resolving the packages of vLLM {build.version}")
    packages = recipe.wanted.uv.resolve(partial, build, recipe.pins)
    hashes = recipe.wanted.uv.hashes(partial, build, packages)
    return Lock(build=recipe.build, variant=build.variant, packages=packages, hashes=hashes)


def _install(recipe: Recipe, lock: Lock | None, report: Report) -> Path:
    wanted, build = recipe.wanted, recipe.locate(lock)
    with _workshop(recipe) as partial:
        lock = lock or _resolve(recipe, build, partial, report)
        _require_space(wanted, lock)
        if not lock.get("hashes"):
            lock = {**lock, "hashes": wanted.uv.hashes(partial, build, lock["packages"])}
        with _metered(wanted, lock, f"installing vLLM {build.version}", report):
            wanted.uv.install(partial, build, lock)
        found = str(runtimes.describe(partial)["version"])
        if build.version not in (found, found.partition("+")[0]):
            raise Refusal(f"vLLM {build.version} was asked for and {found} came.", "Check the package indexes.")
        report("checking the engine's CUDA")
        needed, checks = cuda.inspect(Environment(partial), lock["variant"], wanted.driver)
        if wanted.fetches_kernels:
            report("fetching prebuilt kernels")
            checks.append(fetched := kernels.fetch(partial, wanted.uv))
            if wanted.kernels == "required" and fetched["status"] != "pass":
                raise Refusal(fetched["detail"], "Check the network, or set vllm_engine_kernels=auto.")
        report("noting the engine's files")
        integrity.seal(partial)
        receipt = Receipt(
            format=receipts.FORMAT,
            source=recipe.source,
            pins=recipe.pins,
            python=recipe.python,
            lock=lock,
            cuda=needed,
            checks=checks,
        )
        fs.write_json(partial / receipts.RECEIPT, receipt)
        run(["sync", "--file-system", partial])
        return partial.rename(receipts.free_folder(recipe.wanted.root, recipe.name(lock)))


def _metered(wanted: Wanted, lock: Lock, title: str, report: Report) -> contextlib.AbstractContextManager[None]:
    """By the disks' free space. The total is a guess, for a cold cache."""
    disks = {fs.nearest(each).stat().st_dev: each for each in (wanted.root, wanted.uv.cache())}.values()
    stamps = integrity.inventory(Path(wanted.serving)).values() if wanted.serving else []
    one_copy = sum(int(stamp.split()[0]) for stamp, _content in stamps) or CUDA_ENGINE_BYTES * _has_cuda(lock)
    before = sum(map(fs.free_bytes, disks))
    return metered(title, 2 * one_copy, lambda: before - sum(map(fs.free_bytes, disks)), report)


def _has_cuda(lock: Lock) -> bool:
    return any(package.startswith("nvidia-") for package in lock["packages"])


def _require_space(wanted: Wanted, lock: Lock) -> None:
    """uv unpacks each package into its cache, and the engine gets a copy."""
    if not _has_cuda(lock):
        return
    has_kernels = wanted.fetches_kernels or any(package.startswith(kernels.CUBINS) for package in lock["packages"])
    one_copy = CUDA_ENGINE_BYTES + KERNELS_BYTES * has_kernels
    folders = [wanted.root, wanted.uv.cache()]
    disks = [fs.nearest(folder).stat().st_dev for folder in folders]
    for folder, disk in zip(folders, disks):
        if (free := fs.free_bytes(folder)) < (needed := one_copy * disks.count(disk)):
            what = "An engine, its prebuilt kernels" if has_kernels else "An engine"
            cause = f"{what} and uv's cache take about {size(needed)}, and the disk of {folder} has {size(free)} free."
            setting = "vllm_host_dir" if folder == wanted.root else "vllm_engine_cache_dir"
            raise Refusal(cause, f"Free some space with the prune playbook, or set {setting} to a larger disk.")
