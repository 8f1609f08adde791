"""Converts a file of vllm-project/recipes to a profile, composing its arguments in that project's order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...module_utils._base import bounded
from ...module_utils._base.errors import Refusal, suggestion
from ...module_utils._spec import options
from ...module_utils._spec.layout import EXPERT_PARALLEL, SIZES, Layout
from . import profile_yaml, recipe_needs
from .recipe_arguments import options_of

STRATEGY = "single_node_tp"
SPECULATIVE = "speculative-config"
LATEST = "vllm/vllm-openai:latest"  # for a model that has no wheel, and names no image

Section = Mapping[str, Any]


@dataclass(frozen=True)
class Card:
    """As recipes name it. Without a generation and names, it stands for any card of NVIDIA's."""

    generation: str = ""
    names: Sequence[str] = ()

    @property
    def family(self) -> tuple[str, ...]:
        return self.generation, "nvidia"

    @property
    def keys(self) -> tuple[str, ...]:
        """From the most specific to the least."""
        return *self.names, *self.family, "default"


CARDS = {
    "rtx-pro-6000": Card("blackwell", ["rtx_pro_6000_8x", "rtx_pro_6000_4x", "rtx_pro_6000_2x", "rtx_pro_6000"]),
    "rtx-5090": Card("blackwell", ["rtx_5090", "rtx_5090_2x", "rtx_5090_4x"]),
    "b200": Card("blackwell", ["b200"]),
    "b300": Card("blackwell", ["b300"]),
    "h100": Card("hopper", ["h100"]),
    "h200": Card("hopper", ["h200"]),
}


def is_recipe(data: Any) -> bool:
    return isinstance(data, Mapping) and isinstance(data.get("model"), Mapping) and "model_id" in data["model"]


def to_profile(recipe: Any, variant: str = "default") -> dict[str, Any]:
    if not is_recipe(recipe):
        raise Refusal("It is not a vLLM recipe.", "A recipe names its repository under model.model_id.")
    bounded.check_value("The recipe", recipe, profile_yaml.LIMITS, "Shorten it, and check its aliases.")
    try:
        variants = recipe.get("variants") or {"default": {}}
        if variant not in variants:
            cause = f"The recipe has no variant '{variant}'.{suggestion(variant, variants)}"
            raise Refusal(cause, f"Use {', '.join(variants)}.")
        return Variant(recipe, variant, variants[variant] or {}).profile()
    except (AttributeError, TypeError, KeyError) as error:
        raise Refusal(
            f"The recipe does not follow the schema: {error!r}.", "Check it against the recipes' own."
        ) from error


@dataclass(frozen=True)
class Variant:
    recipe: Section
    name: str
    own: Section

    def profile(self) -> dict[str, Any]:
        recipe_needs.require_platform(self.recipe, self.name)
        model = self.recipe["model"]["model_id"]
        repo = self.own.get("model_id") or model
        adapter = recipe_needs.Adapter({model, repo})
        common = self._settings(Card(), adapter)
        by_card = {name: _beyond(common, self._settings(card, adapter)) for name, card in CARDS.items()}
        profile = {
            "repo": repo,
            "engine": self._image(),
            "source": f"vLLM's recipe for {model}, variant {self.name}",
            "description": " ".join([*adapter.notes, *recipe_needs.remarks(self.recipe, self.own)]),
            **common,
            "hardware": {name: entry for name, entry in by_card.items() if entry},
        }
        return {key: value for key, value in profile.items() if value}

    def _image(self) -> str:
        """A recipe names one for NVIDIA, or one for each brand, and that may be one for each CUDA."""
        model = self.recipe["model"]
        found = (_for_card(each.get("docker_image"), Card()) for each in (self.own, model))
        named = next(filter(None, found), LATEST if (model.get("install") or {}).get("pip") is False else "")
        image = named[max(named)] if isinstance(named, Mapping) else named
        return f"docker://{image.strip()}" if image else ""

    @property
    def _strategy(self) -> Section:
        return (self.recipe.get("strategy_overrides") or {}).get(STRATEGY) or {}

    def _settings(self, card: Card, adapter: recipe_needs.Adapter) -> dict[str, Any]:
        model, strategy = self.recipe["model"], self._strategy
        size = _for_card(self.own.get("tp"), card) or _for_card(strategy.get("tp"), card)
        by_family = [_override(each, card.family) for each in (strategy, self.recipe, self.own)]
        features, opted = self._features(card), self._opt_in(card)
        steps: list[Section] = [
            {"args": model.get("base_args"), "env": model.get("base_env")},
            self.own,
            _override(self.own, card.names),
            {"args": ["-tp", size] if size else []},
            strategy,
            *(by_family[:1] if by_family[0] else by_family[1:]),
            _override(strategy, card.names),
            *(step for name, step in features.items() if name not in opted),
        ]
        recipe_needs.require_no_companion(steps)
        serve = adapter.serve(options.merge(*map(options_of, steps)))
        env = {name: value for step in steps for key in ("env", "extra_env") for name, value in _items(step, key)}
        offer = adapter.serve(options_of(features.get("spec_decoding", {}) if "spec_decoding" in opted else {}))
        # Expert parallel without a size stays an option, and leaves the number of cards to the fit.
        layout = Layout.named_in(serve)
        in_layout = (*SIZES.values(), EXPERT_PARALLEL) if layout else ()
        return {
            "layout": layout and str(layout),
            "serve": {name: value for name, value in serve.items() if name not in in_layout},
            "env": adapter.env(env),
            "speculative": options.as_mapping(SPECULATIVE, offer.get(SPECULATIVE)),
        }

    def _opt_in(self, card: Card) -> list[str]:
        by_card = self.recipe.get("hardware_opt_in_features") or {}
        return [*(self.recipe.get("opt_in_features") or []), *(_for_card(by_card, card) or [])]

    def _features(self, card: Card) -> dict[str, Section]:
        """The arguments of each feature that this variant can have on the card."""
        found: dict[str, Section] = {}
        for name, feature in _items(self.recipe, "features"):
            if not feature or not self._allows(feature, card):
                continue
            offered = dict(_items(feature, "modes")) or {None: feature}
            modes = {key: mode for key, mode in offered.items() if self._allows(mode, card)}
            wanted = [(self.own.get("default_modes") or {}).get(name), feature.get("default_mode"), *modes]
            if mode := next((modes[key] for key in wanted if key in modes), None):
                found[name] = {**mode, **_override(mode, card.keys)}
        return found

    def _allows(self, feature: Section, card: Card) -> bool:
        return (
            self.name in (feature.get("variants") or [self.name])
            and STRATEGY in (feature.get("strategies") or [STRATEGY])
            and _for_card(feature.get("hardware"), card) != "unsupported"
        )


def _items(section: Section, key: str) -> list[tuple[Any, Any]]:
    return list((section.get(key) or {}).items())


def _for_card(value: Any, card: Card) -> Any:
    """A value holds for every card, unless it is a mapping by card, generation or brand."""
    return next((value[key] for key in card.keys if key in value), None) if isinstance(value, Mapping) else value


def _override(section: Section, keys: Sequence[str]) -> Section:
    offered = section.get("hardware_overrides") or {}
    return next((offered[key] or {} for key in keys if key in offered), {})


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
