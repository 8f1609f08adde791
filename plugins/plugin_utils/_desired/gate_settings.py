"""A profile's `smoke`, `bench` and `quality` sections."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ...module_utils._base.errors import Refusal, suggestion
from ...module_utils._gates import gate_options
from ...module_utils._gates.bench import shapes
from ...module_utils._gates.smoke import suite
from ...module_utils._gates.smoke.plan import Plan
from .._variables import is_unset

SPECS = {"smoke": gate_options.PROFILE_SMOKE, "bench": gate_options.PROFILE_BENCH, "quality": gate_options.QUALITY}


def gate_settings(gate: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """Checked, converted and with their defaults."""
    spec = SPECS[gate]
    for key in given:
        if key not in spec:
            raise Refusal(f"{gate} has no setting '{key}'.{suggestion(str(key), spec)}", f"Use {', '.join(spec)}.")
    result = ArgumentSpecValidator(spec).validate({key: value for key, value in given.items() if not is_unset(value)})
    if result.error_messages:
        raise Refusal(f"In {gate}, {result.error_messages[0]}.", "Correct the value.")
    settings = dict(result.validated_parameters)
    gate_options.require_positive(settings)
    if gate == "smoke":
        suite.require_valid(Plan.of(settings))
    elif gate == "bench":
        shapes.listed(settings)
        if (path := settings["prompts_file"]) and not path.startswith("/"):
            raise Refusal(f"The prompts_file under bench is {path}.", "Give its full path on the hosts, from /.")
    elif (settings["floor"] or 0) > 1:
        raise Refusal(f"The floor under quality is {settings['floor']:g}.", "Write a share of at most 1, like 0.9.")
    return settings


def quality_of(given: Mapping[str, Any]) -> dict[str, Any]:
    """Empty if there is nothing to ask."""
    settings = gate_settings("quality", given)
    return settings if settings["tasks"] or settings["dataset"] else {}
