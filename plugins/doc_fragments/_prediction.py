"""Documentation that the modules which judge a release before its start share."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  serve:
    description: Options of C(vllm serve), under their own names.
    type: dict
    default: {}
  env:
    description: The server's environment variables.
    type: dict
    default: {}
  waive:
    description: The names of checks whose failure is only a warning.
    type: list
    elements: str
    default: []
"""
