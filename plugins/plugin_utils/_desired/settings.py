"""One layer of how to serve a model: a profile's top level, one of its cards, the inventory or the command line."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from ...module_utils._base import bounded, secrets
from ...module_utils._base.errors import Refusal
from ...module_utils._engine import requirements
from ...module_utils._host import systemd
from ...module_utils._spec import options
from ...module_utils._spec.layout import Layout
from .gate_settings import SPECS, gate_settings
from .profile_yaml import as_written

GATEWAY = (
    "The gateway owns the public address: set vllm_gateway_bind, vllm_gateway_port or vllm_gateway_tls_certificate."
)
WHERE_SECRETS_GO = "Set vllm_gateway_api_key or vllm_model_token, or use an EnvironmentFile as docs/security.md shows."
RESERVED_OPTIONS = {
    **dict.fromkeys(("host", "port", "uds", "ssl-certfile", "ssl-keyfile"), GATEWAY),
    "api-key": "Set vllm_gateway_api_key.",
    "hf-token": "Set vllm_model_token.",
    "model": "Set the profile's repo.",
    "revision": "Set the profile's revision, or -e revision=.",
    "config": "Move that file's options into serve.",
}
RESERVED_VARIABLES = {
    "CUDA_VISIBLE_DEVICES": "The layout chooses the GPUs. Limit them with vllm_service_gpus.",
    "HOME": "Set vllm_host_dir.",
}


@dataclass(frozen=True)
class Settings:
    KEYS: ClassVar = ("layout", "serve", "env", "speculative", "smoke", "bench", "quality", "pins")

    layout: Layout | None = None
    serve: dict[str, Any] = field(default_factory=dict)
    env: dict[str, str | None] = field(default_factory=dict)
    speculative: dict[str, Any] = field(default_factory=dict)
    smoke: dict[str, Any] = field(default_factory=dict)
    bench: dict[str, Any] = field(default_factory=dict)
    quality: dict[str, Any] = field(default_factory=dict)
    pins: list[str] = field(default_factory=list)

    @classmethod
    def parse(cls, data: Mapping[str, Any], folder: Path = Path()) -> Settings:
        """Paths count from `folder`."""
        for key in cls.KEYS:
            bounded.check_value(key, data.get(key), options.LIMITS, options.SHORTEN)
        sections = {key: mapping(key, data.get(key)) for key in cls.KEYS if key not in ("layout", "pins")}
        secrets.require_none(secrets.in_release(sections), WHERE_SECRETS_GO)
        sections["serve"] = _serve(sections["serve"])
        sections["env"] = {name: _variable(str(name), value) for name, value in sections["env"].items()}
        for gate in SPECS:
            gate_settings(gate, sections[gate])
        if dataset := sections["quality"].get("dataset"):
            sections["quality"]["dataset"] = os.path.abspath(folder / os.path.expanduser(str(dataset)))
        layout = Layout.parse(str(data["layout"])) if data.get("layout") else None
        return cls(layout, pins=_pins(data.get("pins") or []), **_plain(sections))

    @property
    def written(self) -> dict[str, Any]:
        """What `parse` reads back as these."""
        found = {key: getattr(self, key) for key in self.KEYS if getattr(self, key)}
        return {**found, "layout": str(self.layout)} if self.layout else found


def _pins(written: Any) -> list[str]:
    if not isinstance(written, list):
        raise Refusal("pins must be a list.", "Write it like `pins: [transformers==5.20.0]`.")
    return requirements.merge(written)


def mapping(name: str, value: Any) -> dict[Any, Any]:
    if value in (None, ""):
        return {}
    if not isinstance(value, Mapping):
        raise Refusal(f"{name} must be a mapping.", "Write it as indented `name: value` lines.")
    return dict(value)


def _serve(written: dict[Any, Any]) -> dict[str, Any]:
    serve = {}
    for key, value in written.items():
        name = str(key).lstrip("-").partition(".")[0].replace("_", "-")
        if not re.fullmatch(r"[a-z][a-z0-9-]*", name):
            raise Refusal(f"'{key}' is not an option's name.", "Write the long name and its value as `name: value`.")
        if name in RESERVED_OPTIONS:
            raise Refusal(f"serve cannot hold {name}.", RESERVED_OPTIONS[name])
        # Inside JSON a number has to stay a number.
        spelled = [as_written(item) for item in value] if isinstance(value, list) else as_written(value)
        serve[str(key)] = value if "." in str(key) else spelled
    options.merge(serve)
    return serve


def _variable(name: str, value: Any) -> str | None:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) or isinstance(value, (list, Mapping)):
        raise Refusal(f"'{name}' under env is not a variable with one value.", "Write `NAME: value`.")
    if name in RESERVED_VARIABLES:
        raise Refusal(f"env cannot hold {name}.", RESERVED_VARIABLES[name])
    if not systemd.fits_environment(str(value)):
        raise Refusal(f"{name} under env holds a character that systemd cannot pass on.", "Remove it.")
    # vLLM reads its switches as integers.
    return None if value is None else str(int(value) if isinstance(value, bool) else as_written(value))


def _plain(value: Any) -> Any:
    """Only what JSON and a command line can carry."""
    try:
        text = json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError) as error:
        raise Refusal(f"A value is not plain text, a number, a list or a mapping: {error}.", "Quote it.") from error
    if re.search(rb"(?<!\\)(\\\\)*\\u0000", text):
        raise Refusal("A value holds a NUL character, which no command line can.", "Remove it.")
    return json.loads(text)
