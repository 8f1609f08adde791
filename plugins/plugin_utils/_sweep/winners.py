"""The best point for a target, as a profile with the production settings and the command that ships it."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ...module_utils._base.checks import failure_message
from ...module_utils._spec import options
from ...module_utils._spec.release import Release
from .._desired import profile_files, written
from .._desired.spec import ServiceSpec
from .._report.commands import shown
from .._rollout.run import checks_of
from . import points
from .points import Point
from .results import Run

Hosts = Mapping[str, Mapping[str, Any]]


def choices(run: Run, hosts: Hosts, folder: Path, launcher: Sequence[str]) -> list[dict[str, Any]]:
    """For each card and pair of lengths. Each host also has its `lock`, `kin` and `asked`."""
    found = []
    for (hardware, input_len, output_len), group in points.grouped(run["points"], *points.SCENE).items():
        unfit = {points.series(each): why for each in group if (why := _misfit(hosts[each["host"]], each))}
        best = points.best_for([each for each in group if points.series(each) not in unfit], run["target"])
        entry = {"hardware": hardware, "input_len": input_len, "output_len": output_len, "point": best, "unfit": unfit}
        if not best:
            found.append({**entry, "command": None})
            continue
        file = folder / (re.sub(r"[^\w.]+", "-", f"winner-{hardware}-{input_len}-{output_len}") + ".yml")
        host = hosts[best["host"]]
        command = _command(launcher, host, best, file)
        shipped = {"file": file.name, "profile": _profile(run, host, best), "left_behind": _left_behind(host, best)}
        found.append({**entry, **shipped, "command": command})
        profile_files.write(folder, _files(host["request"]))
    return found


def _files(request: Mapping[str, Any]) -> dict[str, bytes]:
    """Those that the winner's profile lists."""
    names = request["files"]["digests"] if request.get("files_from") else ()
    return {name: Path(request["files_from"], name).read_bytes() for name in names}


def _index(host: Mapping[str, Any], point: Point) -> int:
    return [each["label"] for each in host["trials"]].index(points.series(point))


def _misfit(host: Mapping[str, Any], point: Point) -> str:
    """The fits for production follow those of the trials. A host without cards has neither."""
    fits = host["fits"][len(host["trials"]) :]
    return failure_message(checks_of(fits[_index(host, point)])) if fits else ""


def _left_behind(host: Mapping[str, Any], point: Point) -> list[str]:
    """The options that it was measured with, and does not ship with."""
    trial = host["trials"][_index(host, point)]
    measured, shipped = trial["serve"], trial["production"]["serve"]
    return [name for name in {**measured, **shipped} if shipped.get(name) not in ("auto", measured.get(name))]


def _profile(run: Run, host: Mapping[str, Any], point: Point) -> str:
    spec = ServiceSpec.from_json(host["trials"][_index(host, point)]["production"])
    snapshots = tuple(each.snapshot for each in spec.snapshots)
    serve = options.merge(point.get("fixes", {}), spec.serve)
    release = Release(spec.name, spec.layout, host["engine"], snapshots, serve, spec.env, user="", home="", address="")
    release = replace(release, adapters=tuple(each.snapshot for each in spec.adapters), files=spec.files)
    lock = host["lock"] if host["lock"] and host["lock"].get("hashes") else None
    profile = written.pinned(replace(release, smoke=spec.smoke, bench=spec.bench), spec.engine.pins, lock)
    where = f"{point['input_len']} tokens in and {point['output_len']} out on {point['hardware']}"
    return written.text(profile, f"The best of the sweep {run['name']} at {run['target']:g} tok/s/user, for {where}.")


def _command(launcher: Sequence[str], host: Mapping[str, Any], point: Point, file: Path) -> str:
    """The layout and the speculation are repeated, since the inventory's would beat the profile's."""
    as_measured = {"engine": host["engine"]["source"], "revision": host["request"]["snapshots"][0]["commit"]}
    variables = {
        "model": shown(file),
        "layout": point["layout"],
        "speculative": str(points.is_speculative(point)).lower(),
        **{name: value for name, value in as_measured.items() if host["asked"][name]},
    }
    # Ansible splits name=value at spaces, so such a value goes as JSON.
    words = [
        json.dumps({name: value}) if re.search(r"[\s\"'\\]", value) else f"{name}={value}"
        for name, value in variables.items()
    ]
    return shlex.join([*launcher, "--limit", ",".join(host["kin"]), *(each for word in words for each in ("-e", word))])
