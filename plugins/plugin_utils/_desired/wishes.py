"""Decides what one host should serve, from the profile, the operator's wishes and the host's own record."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ansible.module_utils.common.validation import check_type_list

from ...module_utils._base.errors import Refusal
from ...module_utils._base.secrets import require_no_login
from ...module_utils._engine import cuda, requirements, source
from ...module_utils._spec import options
from ...module_utils._spec.layout import EXPERT_PARALLEL, SIZES, Layout
from ...module_utils._spec.observed import Observed
from ...module_utils._spec.record import Record
from ...module_utils._weights.hub.repository import REPO_ID
from .._variable_rules import is_unset
from . import catalog
from .gate_settings import gate_settings
from .late_options import expected_version
from .profile import Profile, located
from .settings import Settings
from .spec import EngineSpec, ServiceSpec, SnapshotSpec

SPECULATIVE = "speculative-config"


class Wishes:
    """A run's input, checked as far as it can be without a host. An empty string is unset."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.given = given
        for name in ("model", "revision", "index", "package_index", "endpoint"):
            require_no_login(f"The {name.replace('_', ' ')}", self.text(name))
        self.profile = catalog.find(self.text("model"), check_type_list(given.get("catalogs") or []))
        with located("The pivot's variables cannot be used."):
            self.overrides = [
                Settings.parse({**given, "speculative": None}),
                Settings.parse({"serve": given.get("extra_serve")}),
            ]
        self.speculative = options.WORDS.get(self.text("speculative").lower())
        if self.text("speculative") and self.speculative is None:
            raise Refusal(f"speculative is '{self.text('speculative')}'.", "Write true or false.")
        for name in ("engine", "default_engine"):
            if self.text(name):
                source.kind_of(self.text(name))
        cuda.variants(self.text("variant"), self.text("driver"))

    def text(self, name: str) -> str:
        value = self.given.get(name)
        return "" if value is None else str(value).strip()

    def spec(self, host: Observed, known: Record, nodes: int = 1) -> ServiceSpec:
        profile = self.profile
        cards = {gpu["card"] for gpu in host.gpus}
        entry = profile.hardware.get(cards.pop()) if len(cards) == 1 else None
        layers = [profile.settings, *([entry] if entry else []), *self.overrides]

        if nodes > 1:
            # A profile's layout that one host can hold was written for one host.
            own = [
                replace(each, layout=None) if each.layout and each.layout.gpus <= len(host.gpus) else each
                for each in layers[: -len(self.overrides)]
            ]
            layers = [*own, *self.overrides]
        serve = options.merge(*(layer.serve for layer in layers))
        layout = _layout(layers, serve)
        speculation = self._speculation(layers, serve)
        snapshots = [_snapshot(profile.repo, profile.revision, self.text("revision"), known)]
        if REPO_ID.fullmatch(draft := str(speculation.get("model") or "")) and "/" in draft:
            snapshots.append(_snapshot(draft, str(speculation.pop("revision", "main")), "", known))

        ours = {**layout.options, "served-model-name": _served_names(profile, serve), SPECULATIVE: speculation or None}
        kept_engine = next((each.release.engine["path"] for each in known.served), "")
        engine = self.text("engine") or kept_engine or self.text("default_engine") or "nightly"
        current = known.current.release if known.current else None
        is_alike = (
            current and current.name == profile.name and (len(current.group.nodes) if current.group else 1) == nodes
        )
        return ServiceSpec(
            name=profile.name,
            layout=str(layout),
            is_layout_open=not (any(layer.layout for layer in layers) or Layout.named_in(serve)),
            current_layout=current.layout if current and is_alike else None,
            expected_version=expected_version(engine, known),
            engine=EngineSpec(
                source=engine,
                variant=self.text("variant"),
                index=self.text("index") or source.INDEX,
                pins=requirements.merge(pin for layer in layers for pin in layer.pins),
                driver=self.text("driver") or (host.gpus[0].get("driver", "") if host.gpus else cuda.NO_DRIVER),
                platform=[host.system.get("id"), host.system.get("version"), host.machine, self.text("python")],
            ),
            cache_dir=self.text("cache_dir"),
            snapshots=tuple(snapshots),
            serve=options.merge(serve, ours),
            env={name: value for name, value in _overlaid(layers, "env").items() if value is not None},
            smoke=_gate(layers, "smoke"),
            bench=_gate(layers, "bench"),
        )

    def _speculation(self, layers: Sequence[Settings], serve: options.Options) -> dict[str, Any]:
        if self.speculative is False:
            return {}
        offered = _overlaid(layers, "speculative") if self.speculative else {}
        offered = {key: value for key, value in offered.items() if value is not None}
        config = {**offered, **options.as_mapping(SPECULATIVE, serve.get(SPECULATIVE))}
        if self.speculative and not config:
            cause = f"speculative is true, and the profile of {self.profile.name} does not say how to speculate."
            raise Refusal(cause, "Add a `speculative` section with vLLM's speculative-config.")
        return config


def _overlaid(layers: Sequence[Settings], section: str) -> dict[str, Any]:
    return {key: value for layer in layers for key, value in getattr(layer, section).items()}


def _gate(layers: Sequence[Settings], gate: str) -> dict[str, Any]:
    """An empty setting leaves the one beneath it in force, since that may be a limit or a check."""
    given = {key: value for layer in layers for key, value in getattr(layer, gate).items() if not is_unset(value)}
    return gate_settings(gate, given)


def _layout(layers: Sequence[Settings], serve: options.Options) -> Layout:
    implied = Layout.from_options(serve)
    layout = next((layer.layout for layer in reversed(layers) if layer.layout), implied)
    for name, option in {**SIZES, "ep": EXPERT_PARALLEL}.items():
        if option in serve and getattr(implied, name) != getattr(layout, name):
            cause = f"The layout {layout} contradicts `{option}: {serve[option]}` under serve."
            raise Refusal(cause, "Remove the option: the layout sets it.")
    return layout


def _served_names(profile: Profile, serve: options.Options) -> list[str]:
    given = serve.get("served-model-name") or [profile.name, profile.repo]
    return list(dict.fromkeys([*map(str, given if isinstance(given, list) else [given]), "default"]))


def _snapshot(repo: str, profile_revision: str, asked: str, known: Record) -> SnapshotSpec:
    """Unless a revision is asked for, or the profile's has changed, a host keeps the commit that it last served."""
    last = next((each for served in known.served for each in served.release.snapshots if each.repo == repo), None)
    kept = last.commit if last and last.profile_revision == profile_revision else ""
    return SnapshotSpec(repo, profile_revision, revision=asked or kept or profile_revision)
