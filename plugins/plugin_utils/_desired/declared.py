"""The services that the inventory declares for a host, and the variables that each of them gets."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ...module_utils._base.errors import Refusal
from ...module_utils._spec.release import DEFAULT_SERVICE
from .._variable_rules import is_unset, read
from .profile import located, require_known
from .settings import mapping

NAME = r"[a-z0-9][a-z0-9_-]{0,39}"
# These say what one service serves. The inventory's own values are those of `default`.
CHOICES = ("model", "layout", "speculative", "revision", "extra_serve")
# These lie over the host's.
LAYERS = ("serve", "env", "smoke", "bench", "quality")
KEYS = (*CHOICES, "engine", *LAYERS, "gpus", "state")


@dataclass(frozen=True)
class Declared:
    pivot: Mapping[str, Any]  # the variables of the role vllm_pivot
    extra: Mapping[str, Any]  # the run's extra variables that are not empty

    @cached_property
    def entries(self) -> dict[str, dict[str, Any]]:
        return {_name(name): _entry(name, each) for name, each in self.pivot["services"].items()}

    @property
    def asked_for(self) -> str:
        """The short name counts only on the command line, since many inventories have a `service` of their own."""
        name = self.extra.get("service") or self.pivot["service"]
        return _name(name) if name else ""

    @property
    def present(self) -> list[str]:
        names = [name for name, each in self.entries.items() if each.get("state") != "absent"]
        return [DEFAULT_SERVICE, *names] if self.pivot["model"] and DEFAULT_SERVICE not in self.entries else names

    @property
    def target(self) -> str:
        """The one service that a pivot is about. Empty if it is about all that are declared."""
        if self.asked_for or not self.entries or self._is_given("model"):
            return self.asked_for or DEFAULT_SERVICE
        if (given := list(filter(self._is_given, CHOICES))) and len(self.present) > 1:
            raise Refusal(f"{given[0]} is given, and there are several services.", "Name one with -e service=NAME.")
        return ""

    def state(self, service: str) -> str:
        """`present`, `absent`, `undeclared`, or nothing on a host without declarations."""
        if self.entries.get(service, {}).get("state") == "absent" and not self._is_given("model"):
            return "absent"
        return "present" if service in self.present else "undeclared" if self.entries else ""

    def pivot_of(self, service: str) -> dict[str, Any]:
        entry, found = self.entries.get(service, {}), dict(self.pivot)
        # A role's own parameters name the service and its model together.
        is_own = service == DEFAULT_SERVICE or (service == self.pivot["service"] and not self._is_given("service"))
        has_other_model = self._is_given("model") and self.pivot["model"] != entry.get("model")
        for key in (key for key in (*CHOICES, "engine") if not self._is_given(key)):
            # What the entry says of its own model's layout or commit does not hold for another.
            if key in entry and not (has_other_model and key != "engine"):
                found[key] = entry[key]
            elif key != "engine" and not is_own:
                found[key] = {} if key == "extra_serve" else ""
        for key in LAYERS:
            host, own = self.pivot[key], entry.get(key, {})
            found[key] = {**own, **host} if self._is_given(key) else {**host, **own}
        return found

    def gpus_of(self, service: str, of_the_host: list[int]) -> list[int]:
        gpus: list[int] = self.entries.get(service, {}).get("gpus") or of_the_host
        if of_the_host and (beyond := sorted(set(gpus) - set(of_the_host))):
            raise Refusal(f"The service {service} is to have GPU {beyond[0]}.", "Add that to vllm_service_gpus.")
        return gpus

    def _is_given(self, key: str) -> bool:
        return key in self.extra or f"vllm_pivot_{key}" in self.extra


def _name(name: Any) -> str:
    if not re.fullmatch(NAME, str(name), re.ASCII):
        raise Refusal(f"A service cannot be called {str(name)!r}.", "Use up to 40 small letters, digits, - and _.")
    return str(name)


def _entry(name: str, written: Any) -> dict[str, Any]:
    with located(f"In vllm_pivot_services, under {name}:"):
        given = mapping("It", written)
        require_known(given, KEYS, "key")
        entry = {key: _value(key, value) for key, value in given.items() if not is_unset(value)}
        if entry.get("state", "present") not in ("present", "absent"):
            raise Refusal(f"Its state is {entry['state']!r}.", "Write present or absent.")
        if "model" not in entry and entry.get("state") != "absent":
            raise Refusal("It has no model.", "Write it like {model: ORG/NAME}, or {state: absent} to remove it.")
    return entry


def _value(key: str, value: Any) -> Any:
    if key == "gpus":
        return read("vllm_service_gpus", value, [])
    return read(f"vllm_pivot_{key}", value, {} if key in (*LAYERS, "extra_serve") else "")
