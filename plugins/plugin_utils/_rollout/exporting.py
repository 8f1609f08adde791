"""Writes the release that a host serves as a profile with nothing left open."""

from __future__ import annotations

import base64
from pathlib import Path

from ...module_utils._base import fs, values
from ...module_utils._base.errors import Refusal
from ...module_utils._engine import source
from ...module_utils._spec.deployment import Deployment, label
from ...module_utils._spec.lock import Lock
from .._desired import catalog, profile, profile_files, written
from .attempt import Attempt, Outcome
from .run import Run

ARTIFACT = "vllm_pivot_export"
LOOKED_UP = "Its engine's install noted no hashes, so the profile has those that the indexes give today."


def export(run: Run, attempt: Attempt) -> Attempt:
    if not (attempt.next and attempt.before):
        return attempt
    current = attempt.before
    try:
        path = _path(run, current)
        lock, notes = _lock(run, attempt, current)
        description = f"The release {current.id}, as it passed its gates at {current.since}."
        text = written.text(written.pinned(current.release, attempt.found.pins, lock), description)
        has_new_files = profile_files.write(path.parent, _files(run, current), dry_run=run.check_mode)
        is_new = fs.read_text(path) != text if run.check_mode else fs.write(path, text)
        run.result["changed"] = is_new or has_new_files
    except (Refusal, OSError) as error:
        return attempt.ends(Outcome.REFUSED, str(Refusal.from_os_error(error) if isinstance(error, OSError) else error))
    if run.check_mode:
        return attempt.ends(Outcome.WOULD_EXPORT, f"would write {path}", *notes)
    run.result["ansible_stats"] = {"data": {ARTIFACT: text}, "per_host": False, "aggregate": False}
    return attempt.ends(Outcome.EXPORTED, f"wrote {path}", *notes)


def _path(run: Run, current: Deployment) -> Path:
    given = run.variables("vllm_pivot")["export_file"]
    name = f"{current.release.name.replace('/', '-')}-{current.id}.yml"
    path = profile.local_path(given or name).absolute()
    path = path / name if path.is_dir() else path
    if path.suffix.lower() not in catalog.SUFFIXES:
        raise Refusal(f"A pivot would not take {path} for a profile.", "End vllm_pivot_export_file with .yml.")
    if (there := fs.read_text(path)).strip() and written.HEADER.strip() not in there:
        raise Refusal(f"{path} exists, and is no earlier export.", "Move it away, or name another file.")
    return path


def _files(run: Run, current: Deployment) -> dict[str, bytes]:
    if not (files := current.release.files):
        return {}
    if (answer := run.call("vllm_files_info", values.to_json(files), 0)).get("failed"):
        raise Refusal(answer["msg"])
    return {name: base64.b64decode(content) for name, content in answer["contents"].items()}


def _lock(run: Run, attempt: Attempt, current: Deployment) -> tuple[Lock | None, list[str]]:
    service, engine = attempt.found, current.release.engine["path"]
    if service.drift or service.dispute:
        cause = f"The host differs from the record of {label(current)}: {'; '.join(service.drift)}."
        raise Refusal(cause, "Run a pivot, which puts that right or says how to.")
    if source.is_image(current.release.engine["source"]):
        return None, []
    if not service.lock:
        cause = f"The collection did not install {engine}, so it could not install the same again."
        raise Refusal(cause, "Pivot with engine= set to a version, a commit or a wheel, and export that.")
    if service.lock.get("hashes"):
        return service.lock, []
    sources = {name: run.variables("vllm_engine")[name] for name in ("index", "package_index", "wheelhouse")}
    asked = {"state": "hashed", "source": engine, "root": str(Path(engine).parent), "serving": engine}
    answer = run.call("vllm_engine", {**asked, **{name: it for name, it in sources.items() if it}}, 0)
    if answer.get("failed"):
        raise Refusal(f"The hashes of its engine's packages cannot be looked up. {answer['msg']}")
    return answer["lock"], [LOOKED_UP]
