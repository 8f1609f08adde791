"""Keeps a server from fetching the addresses that its clients name."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypedDict

from ..._base.checks import Check, check
from ..._base.errors import Refusal
from ..._spec import options
from ..._spec.release import Release
from ..._weights import model_config

DOMAINS = "allowed-media-domains"
REDIRECTS = "VLLM_MEDIA_URL_ALLOW_REDIRECTS"
RUST_FRONTEND = "VLLM_USE_RUST_FRONTEND"
# To vLLM an empty list allows everything. It compares host names in lower case, so no address matches this one.
NOWHERE = "NONE.invalid"

PROCESSOR_FILES = ("preprocessor_config.json", "processor_config.json", "video_preprocessor_config.json")
MEDIA_KEY = re.compile(r"(?:^|_)(?:vision|visual|vit|image|img|video|audio|speech|sound|mel|media|mm|thinker)(?:_|$)")
MEDIA_ARCHITECTURE = re.compile(r"ForConditionalGeneration|VL|Vision|Audio|Omni|OCR|Llava")


class Limits(TypedDict):
    """What is laid over a release's own options and variables."""

    serve: dict[str, Any]
    env: dict[str, str]


def shown_by(folder: Path, serve: Mapping[str, Any]) -> bool:
    """Whether the model's files speak of media. `language-model-only` changes nothing: some routes fetch first."""
    if any((folder / name).exists() for name in PROCESSOR_FILES):
        return True
    with contextlib.suppress(Refusal):  # the model check says what is wrong with the config
        config = model_config.overridden(model_config.read(folder), serve)
        has_key = any(MEDIA_KEY.search(key) and value is not None for key, value in config.items())
        return has_key or bool(MEDIA_ARCHITECTURE.search(str(config.get("architectures"))))
    return False


def limits(serve: Mapping[str, Any], env: Mapping[str, str], *, takes_media: bool) -> Limits:
    """Empty for a model that takes only text, whose release so keeps its id."""
    if not takes_media and not serve.get(DOMAINS):
        return Limits(serve={}, env={})
    # vLLM checks only the first address of a chain of redirects.
    return Limits(
        serve={} if serve.get(DOMAINS) else {DOMAINS: [NOWHERE]}, env={} if REDIRECTS in env else {REDIRECTS: "0"}
    )


def limited(release: Release) -> Release:
    """For a release that no model check has just seen, such as an earlier one that a rollback returns to."""
    given = options.merge(release.serve)
    added = limits(given, release.env, takes_media=shown_by(Path(release.model.path), given))
    argv = release.argv + [word for word in options.to_argv(added["serve"]) if word not in release.argv]
    return replace(release, serve={**release.serve, **added["serve"]}, env={**release.env, **added["env"]}, argv=argv)


def judge(serve: Mapping[str, Any], env: Mapping[str, str], *, has_option: bool | None) -> Iterator[Check]:
    """`serve` and `env` include the limits. An engine that could not be asked for the option will not start without."""
    if not (domains := serve.get(DOMAINS)):
        return
    danger = "so it would fetch any address that a client names."
    if has_option is False:
        yield check("media", "fail", f"The engine has no option {DOMAINS}, {danger}", "Use a newer engine.")
    elif env.get(RUST_FRONTEND, "0") != "0":
        yield check("media", "fail", f"vLLM's Rust frontend lacks {DOMAINS}, {danger}", f"Unset {RUST_FRONTEND}.")
    elif domains == [NOWHERE]:
        yield check("media", "pass", "The server takes only media that is in the request.")
    elif env[REDIRECTS] != "0":
        detail = f"{REDIRECTS} lets a listed domain send the server to any address."
        yield check("media", "warn", detail, "Take it out of the profile's env.")
    else:
        yield check("media", "pass", f"The server fetches media only from {DOMAINS}, and follows no redirect.")
