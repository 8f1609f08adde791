"""The parts of a service's spec that wait for the fit's layout or for the engine's version."""

from __future__ import annotations

import contextlib
import re
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from ...module_utils._base.errors import Refusal
from ...module_utils._engine import source
from ...module_utils._gates.fit.settings import Settings
from ...module_utils._host.hardware import Hardware
from ...module_utils._spec import options, sharing, versions
from ...module_utils._spec.layout import Layout
from ...module_utils._spec.record import Record
from .spec import ServiceSpec

CAPTURE_SIZE = "max-cudagraph-capture-size"
LARGEST_CAPTURE = 2048


def expected_version(engine_source: str, known: Record) -> str | None:
    """Of an engine that may not be installed yet. None, as for a commit, stands for the newest."""
    for each in known.served:
        if each.release.engine["path"] == engine_source:
            return each.release.engine.get("version")
    kind = source.kind_of(engine_source)
    with contextlib.suppress(Refusal):
        if kind in ("url", "wheel"):
            return source.wheel_version(engine_source)
        if tag := re.search(r":v(\d+\.\d+)\.[^/:]*$", engine_source):
            return tag[1]
        if kind in ("version", "folder"):
            return versions.spelled(versions.parse(PurePosixPath(engine_source).name))
    return None


def finalize_options(spec: ServiceSpec, layout: str, engine_version: str | None, hardware: Any) -> ServiceSpec:
    serve = options.merge(spec.serve, Layout.parse(layout).options)
    serve = options.merge({sharing.OPTION: spec.share or None}, serve)
    if serve.get(CAPTURE_SIZE) == "auto":
        settings = Settings(serve, {}, versions.parse(engine_version), Hardware.parse(hardware))
        serve = options.merge(serve, {CAPTURE_SIZE: _capture_size(settings)})
    return replace(spec, layout=layout, serve=serve)


def _capture_size(settings: Settings) -> int | None:
    """A step that verifies k draft tokens is k + 1 tokens a request, and older engines capture too few for that."""
    if not settings.draft_tokens or settings.version >= versions.SIZES_GRAPHS_FOR_DRAFTS:
        return None
    tokens = settings.sequences * (1 + settings.draft_tokens)
    return min(LARGEST_CAPTURE, max(4, 1 << (tokens - 1).bit_length()))
