#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_bench
short_description: Measure a server with vLLM's own load client
description:
  - Runs C(vllm-rs bench serve), or C(vllm bench serve) where the engine has no C(vllm-rs), once for each concurrency.
    Prompts are fresh random tokens, the temperature is 0 and the output has a fixed length.
  - Fails if a request fails, or if the best point misses a limit.
  - Check mode sends no load.
requirements:
  - requests
version_added: 0.1.0
author:
  - modelops.vllm maintainers (!UNKNOWN)
extends_documentation_fragment:
  - modelops.vllm._common
  - modelops.vllm._common.endpoint
options:
  engine:
    description: The folder of an environment with vLLM in it.
    type: path
    required: true
  tokenizer:
    description: The model's folder or Hub id, for making prompts. The default is O(model).
    type: str
  concurrency:
    description: The numbers of simultaneous users to measure.
    type: list
    elements: int
    default: [1, 8]
  input_len:
    description: Tokens in a prompt.
    type: int
    default: 256
  output_len:
    description: Tokens in a reply.
    type: int
    default: 64
  rounds:
    description: Requests for each user.
    type: int
    default: 2
  timeout:
    description: Seconds for one point.
    type: float
    default: 300
  min_tok_s_user:
    description: A floor for one user's tokens a second.
    type: float
  min_tok_s_gpu:
    description: A floor for output tokens a second and GPU.
    type: float
  max_ttft_ms:
    description: A ceiling for the median time to the first token.
    type: float
  layout:
    description: The server's layout, to label the points.
    type: str
    default: tp1
  gpus:
    description: The server's GPUs, to divide its throughput by. The default is one replica of O(layout).
    type: int
  speculative:
    description: The server's speculative method, to label the points.
    type: str
    default: none
  client:
    description: Which of the engine's two clients to use.
    type: str
    choices: [auto, rust, python]
    default: auto
  trust_remote_code:
    description: Let the tokenizer run the repository's own code.
    type: bool
    default: false
  user:
    description: The account for the client, when the module runs as root. Remote code otherwise runs as C(nobody).
    type: str
"""

EXAMPLES = r"""
- name: Require 60 tokens a second for one user
  modelops.vllm.vllm_bench:
    url: http://127.0.0.1:8000
    engine: /opt/modelops-vllm/engines/0.35.0
    tokenizer: /srv/models/minimax-m2.5
    concurrency: [1, 64]
    gpus: 4
    min_tok_s_user: 60
"""

RETURN = r"""
checks:
  description: Each has C(name), C(status) (V(pass), V(warn), V(fail) or V(skipped)), C(detail) and C(remedy).
  type: list
  elements: dict
  returned: when the gate ran
points:
  description:
    - One entry a concurrency, with C(input_len), C(output_len), C(concurrency), C(tp), C(ep), C(gpus), C(speculative),
      C(requests), C(failed), C(duration_s), C(tok_s), C(tok_s_gpu), C(acceptance_length) and C(tok_s_user), which is
      1000 over the median time for a token in ms.
    - Latencies are named like C(median_ttft_ms), for the median, p90 and p99 of C(ttft), C(tpot) and C(e2el).
  type: list
  elements: dict
  returned: when the gate ran
"""

from pathlib import Path
from typing import Any

from ansible.module_utils.basic import AnsibleModule

from ..module_utils._bench import gate
from ..module_utils._bench.client import Load
from ..module_utils._checks import check
from ..module_utils._endpoint import Endpoint
from ..module_utils._gate_options import BENCH, require_positive
from ..module_utils._module import ENDPOINT_OPTIONS, execute
from ..module_utils._release.layout import Layout


def bench(module: AnsibleModule) -> dict[str, Any]:
    params = module.params
    require_positive(params)
    layout = Layout.parse(params["layout"])
    load = Load(
        endpoint=Endpoint(params["url"], params["model"], params["api_key"]),
        engine=Path(params["engine"]).absolute(),
        tokenizer=params["tokenizer"] or params["model"],
        **{
            name: params[name]
            for name in ("input_len", "output_len", "rounds", "timeout", "client", "trust_remote_code", "user")
        },
    )
    if module.check_mode or not params["concurrency"]:
        why = "Check mode sends no load." if module.check_mode else "No concurrency is listed."
        return {"checks": [check("requests", "skipped", why)], "points": []}
    labels = {
        "gpus": params["gpus"] or layout.gpus_per_replica,
        "tp": layout.tp,
        "ep": layout.tp * layout.dp if layout.ep else 1,
        "speculative": params["speculative"],
    }
    limits = {name: params[name] for name in gate.LIMITS if params[name] is not None}
    checks, points = gate.run(load, params["concurrency"], labels, limits)
    return {"checks": checks, "points": points}


def main() -> None:
    options = {
        "engine": {"type": "path", "required": True},
        "tokenizer": {"type": "str", "no_log": False},
        "layout": {"type": "str", "default": "tp1"},
        "gpus": {"type": "int"},
        "speculative": {"type": "str", "default": "none"},
        "client": {"type": "str", "choices": ["auto", "rust", "python"], "default": "auto"},
        "trust_remote_code": {"type": "bool", "default": False},
        "user": {"type": "str"},
        **ENDPOINT_OPTIONS,
        **BENCH,
    }
    execute(AnsibleModule(options, supports_check_mode=True), bench, needs=["requests"])


if __name__ == "__main__":
    main()
