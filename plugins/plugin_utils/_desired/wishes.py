"""Decides what one host should serve, from the profile, the operator's wishes and the host's own record."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ansible.module_utils.common.validation import check_type_list

from ...module_utils._base.errors import Refusal
from ...module_utils._base.secrets import require_no_login
from ...module_utils._engine import audio, cuda, requirements, source
from ...module_utils._service import carried
from ...module_utils._spec import options, sharing
from ...module_utils._spec.layout import EXPERT_PARALLEL, SIZES, Layout
from ...module_utils._spec.observed import Observed
from ...module_utils._spec.record import Record
from ...module_utils._spec.release import (
    DEFAULT_SERVICE,
    SLEEP_OPTION,
    SLEEP_VARIABLE,
    Files,
    Release,
    Request,
    adapter_names,
    is_folder,
    listed,
)
from ...module_utils._weights.hub.repository import REPO_ID, is_commit
from .._variable_rules import is_unset
from . import catalog, kept, kin, profile_files, questions, revisions, written
from . import profile as profiles
from .gate_settings import gate_settings, quality_of
from .late_options import expected_version
from .profile import Profile, located
from .settings import Settings
from .spec import EngineSpec, ServiceSpec
from .written import SPECULATIVE

AUTO = "auto"
SHARE_BESIDE_A_SLEEPER = 0.92
# Without a model, one of these says what is to change of the release that serves.
CHANGES = ("engine", "revision", "layout", "speculative", "extra_serve")
# The variables that Wishes reads, by role. None of them is a secret.
VARIABLES = {
    "vllm_pivot": ("model", *CHANGES, "catalogs", "default_engine", "serve", "env", "smoke", "bench", "quality"),
    "vllm_engine": ("variant", "index", "package_index", "pins", "driver", "python"),
    "vllm_model": ("endpoint", "cache_dir"),
    "vllm_host": ("dir",),
    "vllm_service": ("standby",),
}


class CannotSpeculate(Refusal):
    pass


class Wishes:
    """A run's input, checked as far as it can be without a host. An empty string is unset."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.given, self.service = given, given.get("service") or DEFAULT_SERVICE
        for name in ("model", "revision", "index", "package_index", "endpoint"):
            require_no_login(f"The {name.replace('_', ' ')}", self.text(name))
        self.catalogs = check_type_list(given.get("catalogs") or [])
        is_change = not self.text("model") and any(self.text(name) not in ("", "{}") for name in CHANGES)
        self.profile = None if is_change else catalog.find(self.text("model"), self.catalogs)
        with located("The pivot's variables cannot be used."):
            self.layout = "" if self.is_auto("layout") else self.text("layout")
            self.inventory = Settings.parse({**given, "layout": self.layout, "speculative": None})
            self.extra_serve = Settings.parse({"serve": given.get("extra_serve")}).serve
        self.speculative = options.WORDS.get(self.text("speculative").lower())
        if self.text("speculative") and self.speculative is None and not self.is_auto("speculative"):
            raise Refusal(f"speculative is '{self.text('speculative')}'.", "Write true, false or auto.")
        for name in ("engine", "default_engine"):
            if self.text(name):
                source.kind_of(self.text(name))
        cuda.variants(self.text("variant"), self.text("driver"))

    def text(self, name: str) -> str:
        value = self.given.get(name)
        return "" if value is None else str(value).strip()

    def is_auto(self, name: str) -> bool:
        return self.text(name).lower() == AUTO

    def looks_to_others(self, host: Observed, known: Record, nodes: int) -> bool:
        """Whether this host lacks an engine or a commit that the rest of the fleet may have settled."""
        if not known.served:
            return not (self.profile and self.profile.lock and is_commit(self.profile.revision))
        try:
            spec = self.spec(host, known, nodes)
        except CannotSpeculate:
            return False
        unasked = spec.weights[bool(self.text("revision")) :]
        is_tag = source.is_image(spec.engine.source) and source.can_move(spec.engine.source)
        has_commits = all(is_commit(each.revision) or is_folder(each.repo) for each in unasked)
        return not has_commits or (is_tag and not self.text("engine"))

    def spec(
        self, host: Observed, known: Record, nodes: int = 1, others: Mapping[str, Observed] | None = None
    ) -> ServiceSpec:
        """`others` are the rest of the fleet, from which a host takes what it has no record of."""
        examples, name = kin.examples(host, others or {}, self.service), self.profile.name if self.profile else ""
        twins = [] if known.served else [each for each in examples if each.closeness == 2]
        twin = kin.usual(twins, name, lambda release: release.id)
        before = known.current.release if known.current else twin.release if twin else None
        service = twin.service if twin else host.service(self.service)
        profile = self.profile or self._profile_of(before, service.pins)
        is_alike = before and before.name == profile.name and len(before.group.nodes if before.group else [1]) == nodes
        # A lock is there to leave nothing open.
        earlier = before if is_alike and not profile.lock else None
        request = self._request(profile, host, before, earlier)

        own = profile.layers(host.gpus)
        if nodes > 1:
            # A profile's layout that one host can hold was written for one host.
            own = [
                replace(each, layout=None) if each.layout and each.layout.gpus <= len(host.gpus) else each
                for each in own
            ]
        asked = Settings(layout=Layout.parse(request.layout) if request.layout else None, serve=request.extra_serve)
        layers = [*own, replace(self.inventory, **request.variables), asked]
        serve = options.merge(*(layer.serve for layer in layers))
        layout = _layout(layers, serve)
        speculation = _speculation(profile, request.speculative, layers, serve)
        snapshots = [revisions.snapshot(profile.repo, profile.revision, self.text("revision"), known, examples)]
        if REPO_ID.fullmatch(draft := str(speculation.get("model") or "")) and "/" in draft:
            snapshots.append(revisions.snapshot(draft, str(speculation.pop("revision", "main")), "", known, examples))
        ours = {
            **layout.options,
            "served-model-name": _served_names(profile, serve, self.service),
            SPECULATIVE: speculation or None,
        }

        is_same_model = bool(before and before.model.repo == profile.repo)
        kept_pins = audio.PACKAGES if is_same_model and audio.has_packages(service.pins) else ()
        pins = audio.with_packages(requirements.merge(pin for layer in layers for pin in layer.pins), kept_pins)
        engine, whose = self._engine(profile, host, known, examples, pins)
        is_chosen_anew = self.is_auto("layout") and earlier and (not earlier.request or earlier.request.layout)
        files = self._files(profile, before if known.current else None)
        env = {name: value for name, value in _overlaid(layers, "env").items() if value is not None}
        if profile.adapters:
            # vLLM's CPU kernels give a request without an adapter the one in the last slot, so that stays empty.
            slots = len(profile.adapters) + len(adapter_names(serve)) + (not host.gpus)
            serve = options.merge({"max-loras": slots}, serve)
        if self.given.get("standby") and host.gpus and nodes == 1:
            serve, env = _able_to_sleep(serve, self.service), {**env, SLEEP_VARIABLE: "1"}
        return ServiceSpec(
            name=profile.name,
            layout=str(layout),
            is_layout_open=not (any(layer.layout for layer in layers) or Layout.named_in(serve)),
            current_layout=earlier.layout if earlier and not is_chosen_anew else None,
            expected_version=whose.release.engine["version"] if whose else expected_version(engine.source, known),
            engine=engine,
            cache_dir=self.text("cache_dir"),
            snapshots=tuple(snapshots),
            adapters=tuple(
                replace(revisions.snapshot(each.repo, each.revision, "", known, examples), name=name)
                for name, each in profile.adapters.items()
            ),
            files=files,
            files_from=str(profile.folder) if files and self.profile else "",
            serve=profile_files.placed(options.merge(serve, ours), files),
            env=profile_files.placed(env, files),
            smoke=gate_settings("smoke", _with_adapters_checks(_given(layers, "smoke"), profile)),
            bench=gate_settings("bench", _given(layers, "bench")),
            share=before.share if before and is_same_model else 0,
            quality=self._quality(layers, before),
            request=request if self.profile or (before and before.request) else None,
            taken_over=[*self._kept(request), *([f"takes the engine that {whose.host} has"] if whose else [])],
        )

    def _files(self, profile: Profile, serving: Release | None) -> Files | None:
        """Without a model, the release keeps those that it has."""
        if not profile.files:
            return None
        if self.profile:
            return carried.place(self.text("dir"), profile_files.digests(profile.folder, profile.files))
        if not serving:
            raise Refusal(f"This host lacks the files of {profile.name}.", "Give model= too.")
        return serving.files

    def _quality(self, layers: Sequence[Settings], before: Release | None) -> dict[str, Any]:
        """Without a model, the host may have the only copy of the questions."""
        settings = quality_of(_given(layers, "quality"))
        dataset = settings.get("dataset")
        if dataset and (self.profile or not before or before.quality.get("dataset") != dataset):
            questions.read(Path(dataset))
        return settings

    def _profile_of(self, release: Release | None, pins: Sequence[str]) -> Profile:
        """For a run without a model. The record's own copy is used, so that nothing else moves."""
        if not release:
            return catalog.find("", self.catalogs)
        if release.request:
            return profiles.parse(release.request.profile)
        if self.is_auto("layout") or self.is_auto("speculative"):
            cause = f"auto means the profile's, and the record of {release.name} is too old to hold its profile."
            raise Refusal(cause, "Give model= too.")
        with located(f"The release {release.name} cannot be used without a profile."):
            return written.as_asked(release, pins)

    def _request(self, profile: Profile, host: Observed, before: Release | None, earlier: Release | None) -> Request:
        """`before` is the release that serves, and so is `earlier` if the choices that were made for it still apply."""
        extra_serve, layout, speculative = self.extra_serve, self.layout, self.speculative
        serve, env, pins = self.inventory.serve, self.inventory.env, self.inventory.pins
        if not self.profile and before and before.request:
            then = Settings(**before.request.variables)
            serve, env, pins = {**then.serve, **serve}, {**then.env, **env}, requirements.merge([*then.pins, *pins])
            extra_serve = {**before.request.extra_serve, **extra_serve}
        named = options.merge(self.inventory.serve, self.extra_serve)
        if earlier and not (self.text("layout") or Layout.named_in(named)):
            layout = kept.layout(earlier, profile, host.gpus)
        if earlier and not (self.text("speculative") or SPECULATIVE in options.merge(self.extra_serve)):
            speculative = kept.speculation(earlier, profile, host.gpus)
        variables = {"serve": serve, "env": env, "pins": pins}
        return Request(replace(profile, lock=None).written, layout, speculative, variables, extra_serve)

    def _kept(self, request: Request) -> Iterator[str]:
        for name, value in (("layout", request.layout or None), ("speculative", request.speculative)):
            if value is not None and not self.text(name):
                yield f"keeps {name}={str(value).lower()} from before. {name}=auto goes back to the profile's"

    def _engine(
        self, profile: Profile, host: Observed, known: Record, examples: list[kin.Example], pins: list[str]
    ) -> tuple[EngineSpec, kin.Example | None]:
        """The one that is asked for, the profile's, the host's own, the fleet's, or the default. Also whose it is."""
        last = known.served[0].release if known.served else None
        name = self.text("engine") or (revisions.engine(profile.engine, known, examples) if self.profile else "")
        lock = profile.lock if name == profile.engine else None
        if (
            lock
            and not audio.has_packages(pins)
            and pins != requirements.merge(pin for each in profile.layers(host.gpus) for pin in each.pins)
        ):
            cause = "vllm_engine_pins changes the packages that the profile has locked."
            raise Refusal(
                cause, "Take those pins away, or give engine= another build to move to a new set of packages."
            )
        alike = [] if name or last else [each for each in examples if each.closeness]
        if whose := kin.usual(alike, profile.name, lambda release: release.engine["id"]):
            name = whose.release.engine["source"]
            is_same_recipe = whose.service.pins == pins and self.text("variant") in (
                "",
                whose.release.engine["variant"],
            )
            lock = whose.service.lock if is_same_recipe else None
        # A new service of a host that has others needs no engine of its own, unless it is given one.
        beside = (each.record.current.release for each in host.services.values() if each.record.current)
        last = last or (next(beside, None) if self.text("default_engine") in ("", "nightly") else None)
        spec = EngineSpec(
            source=name or (last.engine["path"] if last else self.text("default_engine") or "nightly"),
            variant=self.text("variant"),
            index=self.text("index") or source.INDEX,
            pins=pins,
            driver=self.text("driver") or (host.gpus[0].get("driver", "") if host.gpus else cuda.NO_DRIVER),
            platform=[host.system.get("id"), host.system.get("version"), host.machine, self.text("python")],
            lock=lock,
        )
        return spec, whose


def _speculation(
    profile: Profile, is_asked: bool | None, layers: Sequence[Settings], serve: options.Options
) -> dict[str, Any]:
    if is_asked is False:
        return {}
    offered = _overlaid(layers, "speculative") if is_asked else {}
    offered = {key: value for key, value in offered.items() if value is not None}
    config = {**offered, **options.as_mapping(SPECULATIVE, serve.get(SPECULATIVE))}
    if is_asked and not config:
        cause = f"speculative is true, and the profile of {profile.name} does not say how to speculate."
        raise CannotSpeculate(cause, "Add a `speculative` section with vLLM's speculative-config.")
    return config


def _able_to_sleep(serve: options.Options, service: str) -> options.Options:
    """Newer engines take whole cards by default, which leaves a sleeper no room. Other services are given shares."""
    share = {sharing.OPTION: SHARE_BESIDE_A_SLEEPER} if service == DEFAULT_SERVICE else {}
    return options.merge(share, serve, {SLEEP_OPTION: True})


def _overlaid(layers: Sequence[Settings], section: str) -> dict[str, Any]:
    return {key: value for layer in layers for key, value in getattr(layer, section).items()}


def _given(layers: Sequence[Settings], gate: str) -> dict[str, Any]:
    """An empty setting leaves the one beneath it in force, since that may be a limit or a check."""
    return {key: value for layer in layers for key, value in getattr(layer, gate).items() if not is_unset(value)}


def _layout(layers: Sequence[Settings], serve: options.Options) -> Layout:
    implied = Layout.from_options(serve)
    layout = next((layer.layout for layer in reversed(layers) if layer.layout), implied)
    for name, option in {**SIZES, "ep": EXPERT_PARALLEL}.items():
        if option in serve and getattr(implied, name) != getattr(layout, name):
            cause = f"The layout {layout} contradicts `{option}: {serve[option]}` under serve."
            raise Refusal(cause, "Remove the option: the layout sets it.")
    return layout


def _served_names(profile: Profile, serve: options.Options, service: str) -> list[str]:
    given = listed(serve, "served-model-name") or [profile.name, *[profile.repo] * (not is_folder(profile.repo))]
    names = list(dict.fromkeys([*map(str, given), service]))
    if taken := sorted({*names, DEFAULT_SERVICE, *adapter_names(serve)}.intersection(profile.adapters)):
        raise Refusal(f"The name {taken[0]} is taken, so no adapter can have it.", "Give the adapter another.")
    return names


def _with_adapters_checks(smoke: dict[str, Any], profile: Profile) -> dict[str, Any]:
    own = [
        {**each, "name": f"{name}: {each['name']}", "request": {**each["request"], "model": name}}
        for name, adapter in profile.adapters.items()
        for each in adapter.custom
    ]
    return {**smoke, "custom": [*smoke.get("custom", []), *own]} if own else smoke
