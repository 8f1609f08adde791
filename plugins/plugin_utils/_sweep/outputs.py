"""The files of a finished sweep."""

from __future__ import annotations

import itertools
import json
import re
from pathlib import Path

import jinja2

from ...module_utils._base import fs
from . import charts, inferencex, points, results, tables, text_files
from .results import Run


def write(run: Run, under: Path) -> Path:
    """Into a new folder, so that no earlier run is overwritten."""
    name = re.sub(r"[^\w.]+", "-", f"{run['model']['name']}-{run['finished'].replace(':', '')}")
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    folder = next(path for path in map(under.joinpath, names) if _create(path))
    fs.write_json(folder / results.FILE, run)
    fs.write(folder / "points.csv", text_files.as_csv(run))
    fs.write(
        folder / "inferencex.json", json.dumps([inferencex.to_result(each, run) for each in run["points"]], indent=1)
    )
    fs.write(folder / "summary.md", text_files.summary(run))
    fs.write(folder / "report.html", page(run))
    return folder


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
            "frontier": tables.frontier(group),
            "matched": tables.matched(group),
            "measured": tables.measured(group),
        }
        for scene, group in points.grouped(run["points"], *tables.SCENE).items()
    ]
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    template = environment.from_string(Path(__file__).with_name("page.html.j2").read_text(encoding="utf-8"))
    return template.render(
        model=run["model"]["name"],
        facts=tables.facts(run),
        choices=[(tables.choice(run, each), each["command"]) for each in run["choices"]],
        scenes=scenes,
        troubles=tables.troubles(run),
        styles=charts.styles(run["points"]),
        box=charts,
    ).lstrip()
