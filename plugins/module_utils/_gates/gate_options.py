"""The gates' settings, as argument specs. The modules and a profile's `smoke` and `bench` sections share them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._base.errors import Refusal
from .._spec.workload import Workload

Spec = dict[str, dict[str, Any]]

ENDPOINT: Spec = {
    "url": {"type": "str", "required": True},
    "model": {"type": "str", "default": "default"},
    "api_key": {"type": "str", "no_log": True},
}
WORKLOAD: Spec = {"workload": {"type": "str", "choices": [each.value for each in Workload], "default": "generate"}}
SMOKE: Spec = {
    "checks": {"type": "list", "elements": "str"},
    "custom": {
        "type": "list",
        "elements": "dict",
        "default": [],
        "options": {
            "name": {"type": "str", "required": True},
            "path": {"type": "str", "default": "/v1/chat/completions"},
            "request": {"type": "dict", "required": True},
            # Not a list, for which Ansible would split a lone expression at its commas.
            "assert": {"type": "raw", "required": True},
        },
    },
    "load_concurrency": {"type": "int", "default": 16},
    "long_context_share": {"type": "float"},
    "drift_limit": {"type": "float"},
    "max_loss": {"type": "float"},
    "timeout": {"type": "float", "default": 300},
}
# The pivot chooses the reference, so the module has no use for this one.
PROFILE_SMOKE: Spec = {**SMOKE, "new_reference": {"type": "bool", "default": False}}
BENCH: Spec = {
    "concurrency": {"type": "list", "elements": "raw", "default": [1, 8]},
    "input_len": {"type": "raw", "default": 256},
    "output_len": {"type": "raw", "default": 64},
    "lengths": {"type": "list", "elements": "str"},
    "rounds": {"type": "int", "default": 2},
    "warmup_rounds": {"type": "int", "default": 1},
    "range_ratio": {"type": "float", "default": 1},
    "chat_template": {"type": "bool", "default": False},
    "prompts_file": {"type": "path"},
    "timeout": {"type": "float", "default": 300},
    "budget": {"type": "float"},
    "min_tok_s_user": {"type": "float"},
    "min_tok_s_gpu": {"type": "float"},
    "max_ttft_ms": {"type": "float"},
    "max_tpot_ms": {"type": "float"},
    "min_acceptance_length": {"type": "float", "default": 1.1},
    "max_regression": {"type": "float", "default": 0.1},
    "on_regression": {"type": "str", "choices": ["fail", "warn", "ignore"], "default": "fail"},
}
PROFILE_BENCH: Spec = {
    **BENCH,
    "prompts_file": {"type": "str"},  # as a path, Ansible would fill the controller's variables into it
    "budget": {"type": "float", "default": 30},  # in a switch in place, the gate's time is outage
}
QUALITY: Spec = {
    "tasks": {"type": "list", "elements": "str"},
    "dataset": {"type": "str"},
    "floor": {"type": "float"},
    "limit": {"type": "int"},
    "max_tokens": {"type": "int"},
    "concurrency": {"type": "int", "default": 64},
    "gate": {"type": "bool", "default": True},
    "on_loss": {"type": "str", "choices": ["fail", "warn"], "default": "fail"},
}


def require_positive(settings: Mapping[str, Any]) -> None:
    for name, value in settings.items():
        for number in value if isinstance(value, list) else [value]:
            if type(number) in (int, float) and not (number > 0 or (number == 0 and name == "warmup_rounds")):
                raise Refusal(f"{name} is {value}.", "It must be above zero.")
