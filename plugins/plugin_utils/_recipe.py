"""Converts a file of vllm-project/recipes to a profile, composing its arguments in that project's order."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ..module_utils._engine import options
from ..module_utils._errors import Refusal, suggestion
from ..module_utils._release.layout import EXPERT_PARALLEL, SIZES
from ._settings import RESERVED_OPTIONS

STRATEGY = "single_node_tp"
SPECULATIVE = "speculative-config"
# For each card, its generation and its own names in recipes.
HARDWARE = {
    "rtx-pro-6000": ("blackwell", ["rtx_pro_6000_8x", "rtx_pro_6000_4x", "rtx_pro_6000_2x", "rtx_pro_6000"]),
    "rtx-5090": ("blackwell", ["rtx_5090", "rtx_5090_2x"]),
    "b200": ("blackwell", ["b200"]),
    "b300": ("blackwell", ["b300"]),
    "h100": ("hopper", ["h100"]),
    "h200": ("hopper", ["h200"]),
}

Section = Mapping[str, Any]


def is_recipe(data: Any) -> bool:
    return isinstance(data, Mapping) and isinstance(data.get("model"), Mapping) and "model_id" in data["model"]


def to_profile(recipe: Any, variant: str = "default") -> dict[str, Any]:
    if not is_recipe(recipe):
        raise Refusal("It is not a vLLM recipe.", "A recipe names its repository under model.model_id.")
    variants = recipe.get("variants") or {"default": {}}
    if variant not in variants:
        raise Refusal(
            f"The recipe has no variant '{variant}'.{suggestion(variant, variants)}", f"Use {', '.join(variants)}."
        )
    try:
        chosen = variants[variant] or {}
        common = _settings(recipe, chosen, "", [])
        by_card = {card: _beyond(common, _settings(recipe, chosen, *names)) for card, names in HARDWARE.items()}
        profile = {
            "repo": chosen.get("model_id") or recipe["model"]["model_id"],
            "source": f"vLLM's recipe for {recipe['model']['model_id']}, variant {variant}",
            **common,
            "hardware": {card: entry for card, entry in by_card.items() if entry},
        }
    except (AttributeError, TypeError, KeyError) as error:
        raise Refusal(
            f"The recipe does not follow the schema: {error!r}.", "Check it against the recipes' own."
        ) from error
    return {key: value for key, value in profile.items() if value}


def _settings(recipe: Section, variant: Section, generation: str, names: Sequence[str]) -> dict[str, Any]:
    def override(section: Section, *keys: str) -> Section:
        offered = section.get("hardware_overrides") or {}
        return next((offered[key] or {} for key in keys if key in offered), {})

    family = (generation, "nvidia")
    strategy = (recipe.get("strategy_overrides") or {}).get(STRATEGY) or {}
    model = recipe["model"]
    steps: list[Section] = [
        {"extra_args": model.get("base_args"), "extra_env": model.get("base_env")},
        variant,
        override(variant, *names),
        strategy,
        *([own] if (own := override(strategy, *family)) else [override(recipe, *family), override(variant, *family)]),
        override(strategy, *names),
    ]
    opt_in = [*(recipe.get("opt_in_features") or [])]
    opt_in += [each for name in names for each in (recipe.get("hardware_opt_in_features") or {}).get(name, [])]
    speculative = {}
    for name, feature in (recipe.get("features") or {}).items():
        mode = feature or {}
        if modes := mode.get("modes"):
            mode = modes[
                (variant.get("default_modes") or {}).get(name) or mode.get("default_mode") or next(iter(modes))
            ]
        step = {**mode, **override(mode, *names, *family)}
        if name not in opt_in:
            steps.append(step)
        elif name == "spec_decoding":
            speculative = options.as_mapping(SPECULATIVE, _options(step).get(SPECULATIVE))

    serve = options.merge(*map(_options, steps))
    env = {name: value for step in steps for name, value in (step.get("extra_env") or step.get("env") or {}).items()}
    size = variant.get("tp") or strategy.get("tp")
    has_own_layout = any(option in serve for option in (*SIZES.values(), EXPERT_PARALLEL))
    if isinstance(size, int) and has_own_layout:
        serve.setdefault(SIZES["tp"], size)
    return {
        "layout": f"tp{size}" if isinstance(size, int) and not has_own_layout else None,
        "serve": {name: value for name, value in serve.items() if name not in RESERVED_OPTIONS},
        "env": env,
        "speculative": speculative,
    }


def _options(step: Section) -> dict[str, Any]:
    """From words of a command line, in any of vLLM's spellings."""
    values: dict[str, list[Any]] = {}
    short = {"-tp": "--tensor-parallel-size", "-dp": "--data-parallel-size", "-pp": "--pipeline-parallel-size"}
    current: list[Any] | None = None
    for word in (each for key in ("extra_args", "vllm_args", "args") for each in step.get(key) or []):
        text = short.get(str(word), str(word))
        if text.startswith(("-cc.", "-cc=")) or text == "-cc":
            text = f"--compilation-config{text[3:]}"
        if text.startswith("--"):
            name, *given = (
                text.replace(" ", "=", 1).split("=", 1) if " " in text.partition("=")[0] else text.split("=", 1)
            )
            current = values[name] = [*given]
        elif current is None:
            raise Refusal(f"The recipe's argument {word!r} follows no option.", "Write a profile by hand.")
        else:
            current.append(word)
    typed = {name: [_typed(each) for each in given] or [True] for name, given in values.items()}
    return options.merge({name: given[0] if len(given) == 1 else given for name, given in typed.items()})


def _typed(word: Any) -> Any:
    """Numbers, booleans and JSON, as long as nothing of the spelling is lost."""
    try:
        value = json.loads(word.lower() if word in ("True", "False") else word)
    except (TypeError, ValueError):
        return word
    return value if isinstance(value, (dict, list, bool)) or (value is not None and json.dumps(value) == word) else word


def _beyond(common: Section, own: Section) -> dict[str, Any]:
    """What a card's entry must say for `common` to become `own`."""
    entry = {"layout": own["layout"]} if own["layout"] != common["layout"] and own["layout"] else {}
    for section in ("serve", "env", "speculative"):
        names = dict.fromkeys([*common[section], *own[section]])
        changes = {
            name: own[section].get(name) for name in names if own[section].get(name) != common[section].get(name)
        }
        entry.update({section: changes} if changes else {})
    return entry
