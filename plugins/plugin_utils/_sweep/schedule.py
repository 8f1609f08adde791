"""Which host starts which layout, and which of its points are still to be measured."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...module_utils import _files
from ...module_utils._bench.measure import TEMPLATE_TOKENS
from ...module_utils._bench.shapes import Shape
from ...module_utils._checks import failure_message
from ...module_utils._engine import options
from ...module_utils._errors import Refusal
from ...module_utils._fit.settings import Settings
from ...module_utils._host import paths
from ...module_utils._host.hardware import Hardware
from ...module_utils._release.layout import EXPERT_PARALLEL, SIZES
from .._request import SPECULATIVE
from .._settle import settled
from .space import Space

Trial = dict[str, Any]


def trials(space: Space, request: Mapping[str, Any], engine: Mapping[str, Any], gpus: list[Any]) -> dict[str, Any]:
    """One host's view of the whole space. `request` has speculation on if any arm does."""
    common = options.merge(request["serve"], space.serve, dict.fromkeys([*SIZES.values(), EXPERT_PARALLEL]))
    context = Settings(common, {}, (0, 0), Hardware(gpus)).context(0)
    if context and space.longest + TEMPLATE_TOKENS * space.speculates > context:
        cause = f"The sweep's longest request, of {space.longest} tokens, does not fit in max-model-len {context}"
        raise Refusal(cause + " with a chat template." * space.speculates, "Shorten it, or raise that under serve.")
    found = []
    for arm, shapes in space.arms.items():
        serve = common if arm.speculative else options.merge(common, {SPECULATIVE: None})
        method = options.as_mapping(SPECULATIVE, serve.get(SPECULATIVE)).get("method", "draft_model")
        found.append(
            {
                "label": f"{arm.layout} + {method}" if arm.speculative else str(arm.layout),
                "layout": str(arm.layout),
                "speculative": method if arm.speculative else "none",
                "serve": settled({"serve": serve}, str(arm.layout), engine["version"], gpus)["serve"],
                "snapshots": request["snapshots"][: None if arm.speculative else 1],
                "shapes": [shape._asdict() for shape in shapes],
            }
        )
    plain = settled({"serve": options.merge(common, {SPECULATIVE: None})}, "tp1", engine["version"], gpus)["serve"]
    cards = sorted(gpu["name"] for gpu in gpus)
    own = _files.digest(space.prompts) if space.prompts else None
    # Points are resumed only if all that could change them is the same.
    identity = [request["snapshots"], common, request["env"], engine["id"], cards, space.rounds, space.range_ratio]
    name = _files.fingerprint([identity, own, space.speculates])[:16]
    return {"trials": found, "common": plain, "kind": name, "journal": str(paths.STATE / "sweeps" / f"{name}.json")}


def assign(space: Space, hosts: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, list[Trial]]]:
    """Hosts of one kind share the space, and the arms of a layout stay together.

    Each has the `kind` and `trials` from above, vllm_fit's results for those as `fits`, and its journal's `points`.
    """
    plan: dict[str, dict[str, list[Trial]]] = {host: {"todo": [], "left_out": []} for host in hosts}
    for kind in dict.fromkeys(each["kind"] for each in hosts.values()):
        names = [host for host, each in hosts.items() if each["kind"] == kind]
        layouts: dict[str, list[Trial]] = {}
        for trial, fit in zip(hosts[names[0]]["trials"], hosts[names[0]]["fits"]):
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
