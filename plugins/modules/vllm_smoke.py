#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_smoke
short_description: Check that a served model gives right answers
description:
  - V(fact) asks for the capital of France. V(code) asks for a primality test and runs it in a sandbox with no network
    and none of the host's data. Without a sandbox that check is V(skipped).
  - A reply that loops, repeats one character or has broken text fails its check.
  - The requests are also sent in check mode.
requirements:
  - requests
  - bubblewrap, for the V(code) check
version_added: 0.1.0
author:
  - modelops.vllm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - modelops.vllm._common
  - modelops.vllm._common.endpoint
options:
  checks:
    description: The checks to run, of V(fact) and V(code). The default is all.
    type: list
    elements: str
  timeout:
    description: Seconds for all the requests together.
    type: float
    default: 300
"""

EXAMPLES = r"""
- name: Ask the model
  modelops.vllm.vllm_smoke:
    url: http://127.0.0.1:8000
"""

RETURN = r"""
checks:
  description:
    - Each has C(name), C(status) (V(pass), V(warn), V(fail) or V(skipped)), C(detail) and C(remedy).
    - One that reached the model also has C(latency_s).
  type: list
  elements: dict
  returned: when the checks ran
"""

from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._endpoint import Endpoint
from ..module_utils._gate_options import SMOKE, require_positive
from ..module_utils._module import ENDPOINT_OPTIONS, execute
from ..module_utils._smoke import suite


def smoke(module: AnsibleModule) -> dict[str, Any]:
    params = module.params
    require_positive(params)
    endpoint = Endpoint(params["url"], params["model"], params["api_key"])
    return {"checks": suite.run(endpoint, params["checks"], params["timeout"])}


def main() -> None:
    execute(AnsibleModule({**ENDPOINT_OPTIONS, **SMOKE}, supports_check_mode=True), smoke, needs=["requests"])


if __name__ == "__main__":
    main()
