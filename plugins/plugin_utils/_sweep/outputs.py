"""The files of a finished sweep."""

from __future__ import annotations

import itertools
import json
import re
from pathlib import Path
from typing import Any

import jinja2

from ...module_utils._base import fs
from . import charts, comparison, inferencex, points, results, tables, text_files
from .results import Run


def new_folder(run: Run, under: Path) -> Path:
    """So that no earlier run is overwritten."""
    name = _name(run)
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    return next(path for path in map(under.joinpath, names) if _create(path))


def write(run: Run, folder: Path) -> None:
    for each in run["choices"]:
        if each["point"]:
            fs.write(folder / each["file"], each["profile"])
    fs.write_json(folder / results.FILE, run)
    fs.write(folder / "points.csv", text_files.as_csv(run))
    fs.write(
        folder / "inferencex.json", json.dumps([inferencex.to_result(each, run) for each in run["points"]], indent=1)
    )
    fs.write(folder / "summary.md", text_files.summary(run))
    fs.write(folder / "report.html", page(run))


def write_comparison(first: Run, second: Run, under: Path) -> Path:
    drawn, styles = comparison.drawing(first, second)
    text = _render(
        title=f"{first['model']['repo']} against {second['model']['repo']}",
        facts=comparison.facts(first, second),
        choices=[],
        scenes=[
            {"title": "Throughput against a user's speed", "charts": drawn, "tables": [comparison.table(first, second)]}
        ],
        troubles=comparison.unmeasured(first, second),
        styles=styles,
    )
    fs.write(path := under / f"compare-{fs.fingerprint([first, second])[:8]}.html", text)
    return path


def _name(run: Run) -> str:
    return re.sub(r"[^\w.]+", "-", f"{run['model']['name']}-{run['finished'].replace(':', '')}")


def _create(folder: Path) -> bool:
    """False if the name is taken, even by a run that ends in the same second."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        folder.mkdir()
    except FileExistsError:
        return False
    return True


def page(run: Run) -> str:
    scenes = [
        {
            "title": tables.scene(*scene),
            "charts": charts.of_scene(group),
            "tables": [tables.frontier(group), tables.matched(group)],
            "measured": tables.measured(group),
        }
        for scene, group in points.grouped(run["points"], *points.SCENE).items()
    ]
    return _render(
        title=f"Sweep of {run['model']['name']}",
        facts=tables.facts(run),
        choices=[(tables.choice(run, each), each["command"]) for each in run["choices"]],
        scenes=scenes,
        troubles=tables.troubles(run),
        styles=charts.styles(run["points"]),
    )


def _render(**content: Any) -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    template = environment.from_string(Path(__file__).with_name("page.html.j2").read_text(encoding="utf-8"))
    return template.render(**content, box=charts).lstrip()
