"""What a recipe takes for granted and a host lacks. It is refused where the model needs it, and otherwise left out."""

from __future__ import annotations

import functools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import Refusal
from ...module_utils._spec import options
from . import profile_yaml
from .settings import RESERVED_OPTIONS, RESERVED_VARIABLES

WITHOUT_OWN_CODE = Path(__file__).resolve().parents[3] / "models/stored/without_own_code.yml"
NVIDIA = re.compile(r"nvidia|hopper|blackwell|ada|(?:g?[bh]|[al])\d|rtx|dgx")
# A path in the working folder or the image of the recipe's author.
FOREIGN_FILE = re.compile(
    r"(?:\.{1,2}|~|/vllm-workspace|/workspace|/app|/path/to)/\S*|\w[\w./-]*\.(?:jinja2?|j2|py|ya?ml|json|toml|txt)"
)
SHELL_VARIABLE = re.compile(r"\$[({]?[A-Z][A-Z_]+")
# Options and variables that the model serves without, and why each goes.
LEFT_OUT = {
    "allowed-local-media-path": "it lets clients read the host's files",
    "VLLM_USE_RUST_FRONTEND": "that frontend cannot limit where media is fetched from",
    "VLLM_USE_FASTOKENS": "vLLM does not install the package fastokens",
}


def require_platform(recipe: Mapping[str, Any], variant: str) -> None:
    if recipe.get("omni") or "omni" in ((recipe.get("meta") or {}).get("tasks") or []):
        raise _omni()
    variants = recipe.get("variants") or {}
    if others := _other_vendors(variants.get(variant) or {}):
        usable = ", ".join(name for name, each in variants.items() if not _other_vendors(each or {}))
        cause = f"The variant {variant} needs {' or '.join(others)} hardware, and this collection drives NVIDIA's."
        raise Refusal(cause, f"Use another variant: {usable}." if usable else "Choose another model.")


def require_no_companion(steps: Iterable[Mapping[str, Any]]) -> None:
    for step in steps:
        if command := (step.get("companion") or {}).get("command"):
            cause = f"The recipe needs `{command.strip()}` to run beside the server."
            raise Refusal(cause, "Add that feature's name to the recipe's opt_in_features.")


def remarks(recipe: Mapping[str, Any], variant: Mapping[str, Any]) -> Iterator[str]:
    """What the recipe says and no key of a profile can."""
    if cards := variant.get("supported_hardware"):
        yield f"The recipe offers this variant only on {', '.join(cards)}."
    for section in (recipe, variant):
        for card, own in (section.get("hardware_overrides") or {}).items():
            if NVIDIA.match(card) and isinstance(image := (own or {}).get("docker_image"), str):
                yield f"On {card}, the recipe uses engine=docker://{image}."
    verdicts = (recipe.get("meta") or {}).get("hardware") or {}
    if cards := [card for card, verdict in verdicts.items() if verdict == "unsupported" and NVIDIA.match(card)]:
        yield f"The recipe says that it does not run on {', '.join(cards)}."
    for each in recipe.get("dependencies") or []:
        if not each.get("optional") and "nvidia" in str(each.get("brand", "nvidia")).lower():
            yield f"The recipe's command `{each['command'].strip()}` is not run. Use `pins` for a package."


@dataclass(frozen=True)
class Adapter:
    """Makes a recipe's options and variables fit a host, and notes what it leaves out."""

    repos: Collection[str]
    notes: dict[str, None] = field(default_factory=dict)  # a set that keeps its order

    def serve(self, given: options.Options) -> options.Options:
        if "omni" in given:
            raise _omni()
        serve = self._usable(given, [name for name in RESERVED_OPTIONS if name != "config"])
        if any(repo in _without_own_code() for repo in self.repos):
            serve.pop("trust-remote-code", None)
        # vLLM has replaced this switch with a data type, and refuses the old key.
        attention = options.as_mapping("attention-config", serve.get("attention-config"))
        if (is_fp4 := attention.pop("use_fp4_indexer_cache", None)) is not None:
            attention = {**attention, **({"indexer_kv_dtype": "mxfp4"} if options.is_on(is_fp4) else {})}
            return options.merge(serve, {"attention-config": attention or None})
        return serve

    def env(self, given: Mapping[str, Any]) -> dict[str, Any]:
        return self._usable(given, RESERVED_VARIABLES)

    def _usable(self, given: Mapping[str, Any], reserved: Collection[str]) -> dict[str, Any]:
        self.notes.update(
            {f"{name} is left out, since {why}.": None for name, why in LEFT_OUT.items() if name in given}
        )
        kept = {name: value for name, value in given.items() if name not in LEFT_OUT and name not in reserved}
        for name, value in kept.items():
            for text in options.texts_in(value):
                _require_at_hand(name, text)
        return kept


def _require_at_hand(name: str, text: str) -> None:
    if FOREIGN_FILE.fullmatch(text):
        origin = "vLLM's source" if "examples/" in text else "where the recipe's guide says"
        raise Refusal(
            f"The recipe's {name} needs the file {text}, which does not come with vLLM's wheel.",
            f"Copy {text} from {origin} to a folder such as /srv/vllm on each host, and write that path in the recipe.",
        )
    if SHELL_VARIABLE.search(text):
        raise Refusal(f"The recipe's {name} is {text}, which only a shell fills in.", "Write its value in the recipe.")


def _other_vendors(variant: Mapping[str, Any]) -> list[str]:
    """The hardware that a variant is limited to, if none of it is NVIDIA's."""
    brand = (variant.get("precision_hardware") or {}).get("brand")
    for names in (variant.get("supported_hardware") or [], [brand] if brand else []):
        if names and not any(NVIDIA.match(name.lower()) for name in names):
            return list(names)
    return []


def _omni() -> Refusal:
    cause = "The recipe needs vLLM-Omni, a separate server for images, video and speech, which this collection lacks."
    return Refusal(cause, "Choose a model that `vllm serve` runs without --omni.")


@functools.cache
def _without_own_code() -> list[str]:
    return list(profile_yaml.load(WITHOUT_OWN_CODE))
