"""Which host starts which layout, and which of its points are still to be measured."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ...module_utils._base import fs, values
from ...module_utils._base.checks import failure_message
from ...module_utils._base.errors import Refusal
from ...module_utils._gates.bench.measure import TEMPLATE_TOKENS
from ...module_utils._gates.bench.shapes import Shape
from ...module_utils._gates.fit.settings import Settings
from ...module_utils._host import paths
from ...module_utils._host.hardware import Hardware
from ...module_utils._spec import options
from ...module_utils._spec.layout import EXPERT_PARALLEL, SIZES
from .._desired.late_options import finalize_options
from .._desired.spec import ServiceSpec
from .._desired.written import SPECULATIVE
from .space import Arm, Space

Trial = dict[str, Any]


def trials(space: Space, spec: ServiceSpec, engine: Mapping[str, Any], gpus: list[Any]) -> dict[str, Any]:
    """One host's view of the whole space. `spec` has speculation on if any arm does."""
    spec = replace(spec, request=None, engine=replace(spec.engine, lock=None))  # each trial would carry a copy
    request = {**values.to_json(spec), "snapshots": [values.to_json(each.snapshot) for each in spec.snapshots]}
    common = options.merge(request["serve"], space.serve, dict.fromkeys([*SIZES.values(), EXPERT_PARALLEL]))
    context = Settings(common, {}, (0, 0), Hardware(gpus)).context(0)
    if context and space.longest + TEMPLATE_TOKENS * space.speculates > context:
        cause = f"The sweep's longest request, of {space.longest} tokens, does not fit in max-model-len {context}"
        raise Refusal(cause + " with a chat template." * space.speculates, "Shorten it, or raise that under serve.")
    found = []
    for arm, shapes in space.arms.items():
        serve = common if arm.speculative else options.merge(common, {SPECULATIVE: None})
        method = options.as_mapping(SPECULATIVE, serve.get(SPECULATIVE)).get("method", "draft_model")
        own = replace(
            spec, name=f"sweep-{spec.name}", serve=serve, snapshots=spec.snapshots[: None if arm.speculative else 1]
        )
        own = replace(own, is_layout_open=False, current_layout=None, expected_version=engine["version"])
        own = finalize_options(own, str(arm.layout), engine["version"], gpus)
        found.append(
            {
                "label": f"{arm.layout} + {method}" if arm.speculative else str(arm.layout),
                "layout": str(arm.layout),
                "speculative": method if arm.speculative else "none",
                "serve": own.serve,
                "spec": values.to_json(own),
                "production": values.to_json(_production(spec, arm, engine["version"])),
                "snapshots": request["snapshots"][: None if arm.speculative else 1],
                "shapes": [shape._asdict() for shape in shapes],
            }
        )
    plain = finalize_options(
        replace(spec, serve=options.merge(common, {SPECULATIVE: None})), "tp1", engine["version"], gpus
    )
    cards = sorted(gpu["name"] for gpu in gpus)
    prompts = fs.digest(space.prompts) if space.prompts else None
    # Points are resumed only if all that could change them is the same.
    identity = [request["snapshots"], common, request["env"], engine["id"], cards, space.rounds, space.range_ratio]
    identity += [each.snapshot.identity for each in spec.adapters]
    name = fs.fingerprint([identity, prompts, space.speculates])[:16]
    journal = str(paths.STATE / "sweeps" / f"{name}.json")
    return {"trials": found, "common": plain.serve, "kind": name, "journal": journal, "request": request}


def _production(spec: ServiceSpec, arm: Arm, engine_version: str | None) -> ServiceSpec:
    """The arm as it would ship: with the profile's and the inventory's settings, and none of the search space's."""
    dropped = dict.fromkeys([*SIZES.values(), EXPERT_PARALLEL, *([] if arm.speculative else [SPECULATIVE])])
    return replace(
        spec,
        layout=str(arm.layout),
        serve=options.merge(spec.serve, dropped, arm.layout.options),
        snapshots=spec.snapshots[: None if arm.speculative else 1],
        is_layout_open=False,
        current_layout=None,
        expected_version=engine_version,
    )


def runnable(space: Space, trial: Trial, bench: Mapping[str, Any]) -> Trial:
    """With the arguments of the bench for each of its points. `bench` holds those that all share."""
    method = {
        "rounds": space.rounds,
        "warmup_rounds": 2,
        "range_ratio": space.range_ratio,
        "chat_template": space.speculates,
    }
    points = [{**method, **bench, **shape, "concurrency": [shape["concurrency"]]} for shape in trial["shapes"]]
    return {"label": trial["label"], "spec": trial["spec"], "points": points}


def assign(space: Space, hosts: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, list[Trial]]]:
    """Hosts of one kind share the space, and the arms of a layout stay together.

    Each has the `kind` and `trials` from above, vllm_fit's results for those as `fits`, and its journal's `points`.
    """
    plan: dict[str, dict[str, list[Trial]]] = {host: {"todo": [], "left_out": []} for host in hosts}
    for kind in dict.fromkeys(each["kind"] for each in hosts.values()):
        names = [host for host, each in hosts.items() if each["kind"] == kind]
        layouts: dict[str, list[Trial]] = {}
        trials, fits = hosts[names[0]]["trials"], hosts[names[0]]["fits"]
        for trial, fit in zip(trials, fits or [{}] * len(trials)):  # a host without cards has no fits
            if reason := _objection(space, fit):
                plan[names[0]]["left_out"].append({"label": trial["label"], "reason": reason})
            else:
                layouts.setdefault(trial["layout"], []).append(trial)
        if not layouts:
            reasons = " ".join(f"{each['label']}: {each['reason']}" for each in plan[names[0]]["left_out"])
            raise Refusal(f"No layout of the sweep can run on {names[0]}. {reasons}")
        load = dict.fromkeys(names, 0)
        for layout, arms in sorted(layouts.items(), key=lambda item: -sum(len(arm["shapes"]) for arm in item[1])):
            begun = [name for name in names if any(point["layout"] == layout for point in hosts[name]["points"])]
            host = min(begun or names, key=load.__getitem__)
            left = [{**arm, "shapes": _not_done(arm, hosts[host]["points"])} for arm in arms]
            plan[host]["todo"] += [arm for arm in left if arm["shapes"]]
            load[host] += sum(len(arm["shapes"]) for arm in left)
    return plan


def describe(plan: Mapping[str, Mapping[str, list[Trial]]]) -> str:
    lines = []
    for host, share in plan.items():
        todo = ", ".join(f"{trial['label']} ({len(trial['shapes'])} points)" for trial in share["todo"])
        lines.append(f"  [{host}] {f'will leave service for {todo}' if todo else 'has nothing to measure'}")
        lines += [f"  [{host}] left out {each['label']}: {each['reason']}" for each in share["left_out"]]
    return "\n".join(lines)


def _objection(space: Space, fit: Mapping[str, Any]) -> str:
    if failures := failure_message(fit["checks"]) if "checks" in fit else fit.get("msg"):
        return str(failures)
    if fit.get("context") and space.longest > fit["context"]:
        return f"A request of {space.longest} tokens is beyond the model's context of {fit['context']}."
    return ""


def _not_done(trial: Trial, done: Sequence[Mapping[str, Any]]) -> list[dict[str, int]]:
    have = {Shape.of(point) for point in done if all(point[key] == trial[key] for key in ("layout", "speculative"))}
    return [shape for shape in trial["shapes"] if Shape.of(shape) not in have]
