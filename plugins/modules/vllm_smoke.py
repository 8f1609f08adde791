#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_smoke
short_description: Check that a served model gives right answers
description:
  - Asks the model questions whose answers are known, all at once, and compares its log-probabilities with a reference.
  - A reply that loops, repeats one character, has broken text or leaks markup or a special token fails its check.
  - Each adapter under C(lora-modules) in O(serve) must answer, and must change the model's scores.
  - The requests are also sent in check mode.
requirements:
  - requests
  - bubblewrap, without which V(code) and V(stream) fail
  - jmespath, for O(custom)
  - prometheus_client, for the V(acceptance) check
version_added: 0.1.0
author:
  - modelops.vllm maintainers (@modelops)
seealso:
  - module: modelops.vllm.vllm_bench
extends_documentation_fragment:
  - modelops.vllm._common
  - modelops.vllm._common.endpoint
options:
  replicas:
    description: Further servers of the same model, which are checked at the same time as O(url).
    type: list
    elements: str
    default: []
    version_added: 0.5.0
  checks:
    description:
      - Any of V(fact), V(code), V(stream), V(reasoning), V(tools), V(json), V(long_context), V(load), V(acceptance),
        V(decode), V(vision) and V(drift).
      - Other workloads have V(continuation), V(vectors), V(related), V(order) and V(words), and pass over the rest.
      - The default is V(fact), V(code), V(stream) and V(load), and those that O(serve) and O(reference) call for.
        It includes V(long_context) if the server reports a context of at least 32768 tokens.
    type: list
    elements: str
  serve:
    description:
      - The server's C(vllm serve) options, as in a profile. They choose the checks.
      - They also say how to ask for thinking, and where it belongs.
      - Without these options, a think tag in the content counts as a leak.
    type: dict
  workload:
    description: What the model does, as M(modelops.vllm.vllm_model_check) finds it. It chooses the checks.
    type: str
    choices: [generate, complete, embed, score, transcribe]
    default: generate
    version_added: 0.5.0
  brief:
    description: Of the checks, run only V(fact), V(load) and V(drift). All run if neither of the first two is chosen.
    type: bool
    default: false
  custom:
    description: Checks of your own, which run beside the others.
    type: list
    elements: dict
    default: []
    suboptions:
      name: {description: The check's name., type: str, required: true}
      path: {description: The route to post to., type: str, default: /v1/chat/completions}
      request: {description: The request's body. The model's name is filled in., type: dict, required: true}
      assert:
        description:
          - A JMESPath expression on the reply, or a list of them. One that is false, null, zero or empty fails.
          - A streamed chat reply is first put together in the shape of a plain one.
        type: raw
        required: true
  load_concurrency:
    description: How many questions V(load) asks at once, up to 256.
    type: int
    default: 16
  long_context_share:
    description:
      - The share of the context that V(long_context) fills, up to 1. Setting it also chooses that check.
      - The default is half, but at most 32768 tokens.
    type: float
  reference:
    description: The RV(reference) of a good server with the same weights. Without one, V(drift) is V(skipped).
    type: dict
  max_loss:
    description:
      - V(drift) fails if its texts lose more log-probability a token than this, and more than rounding explains.
      - The default is 0.01.
    type: float
  drift_limit:
    description:
      - V(drift) also fails if a token's log-probability moves by more than this on average, in either direction.
      - The default is 0.5.
    type: float
  weights:
    description:
      - The model's folder. Its configuration can imply a reasoning parser.
      - Its tokenizer files give the special tokens that no reply may hold.
      - Without it, leaked markup is known only by its shape.
    type: path
  timeout:
    description: Seconds for all the checks together.
    type: float
    default: 300
"""

EXAMPLES = r"""
- name: Ask a server that is known to be good
  modelops.vllm.vllm_smoke:
    url: http://127.0.0.1:8000
    serve: {reasoning-parser: minimax_m2, tool-call-parser: minimax_m2, enable-auto-tool-choice: true}
  register: good

- name: Compare another with it, and add a check
  modelops.vllm.vllm_smoke:
    url: http://127.0.0.1:8001
    checks: [fact, drift]
    reference: "{{ good.reference }}"
    custom:
      - name: sum
        request:
          messages: [{role: user, content: "What is 12 + 30?"}]
        assert: contains(choices[0].message.content, '42')
"""

RETURN = r"""
checks:
  description:
    - Each has C(name), C(status) (V(pass), V(warn), V(fail) or V(skipped)), C(detail) and C(remedy).
    - One that reached the model also has an C(extract) of a reply, C(latency_s) and C(usage), which sums C(requests),
      C(prompt_tokens) and C(completion_tokens).
    - V(reasoning) adds C(reasoning_chars), and V(drift) adds C(drift).
    - V(drift) and V(decode) add C(loss) and C(loss_error).
    - A tokenizer file that cannot be read adds a warning called C(special_tokens).
  type: list
  elements: dict
  returned: when the checks ran
reference:
  description: What V(drift) measured, to give as O(reference) later. Null if it measured nothing.
  type: dict
  returned: when the checks ran
"""

from typing import Any

from ..module_utils._gates.endpoint import Endpoint
from ..module_utils._gates.gate_options import ENDPOINT, SMOKE, WORKLOAD, require_positive
from ..module_utils._gates.smoke import suite
from ..module_utils._gates.smoke.plan import Plan
from ..module_utils._module import Module, execute


def smoke(module: Module) -> dict[str, Any]:
    params = module.params
    require_positive(params)
    endpoints = [Endpoint(url, params["model"], params["api_key"]) for url in (params["url"], *params["replicas"])]
    return dict(suite.run_on_each(endpoints, Plan.of(params)))


def main() -> None:
    options = {
        **ENDPOINT,
        **SMOKE,
        **WORKLOAD,
        "replicas": {"type": "list", "elements": "str", "default": []},
        "serve": {"type": "dict"},
        "brief": {"type": "bool", "default": False},
        "reference": {"type": "dict"},
        "weights": {"type": "path"},
    }
    module = Module(options, supports_check_mode=True)
    execute(module, smoke, needs=["requests", *(["jmespath"] if module.params["custom"] else [])])


if __name__ == "__main__":
    main()
