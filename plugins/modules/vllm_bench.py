#!/usr/bin/python
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: vllm_bench
short_description: Measure a server with vLLM's own load client
description:
  - Runs C(vllm-rs bench serve), or C(vllm bench serve) where the engine lacks that, once for each point.
    Prompts are fresh, the temperature is 0 and the output has a fixed length.
  - Fails if a request fails, if the best point misses a limit, if a draft is hardly ever accepted, or on a regression.
  - Warns if the server also served other clients.
  - Check mode sends no load.
requirements:
  - requests
  - prometheus_client
version_added: 0.1.0
author:
  - modelops.vllm maintainers (@modelops)
seealso:
  - module: modelops.vllm.vllm_smoke
extends_documentation_fragment:
  - modelops.vllm._common
  - modelops.vllm._common.endpoint
options:
  engine:
    description: The folder of an environment with vLLM in it.
    type: path
    required: true
  workload:
    description:
      - What the model does, as M(modelops.vllm.vllm_model_check) finds it.
      - If it generates nothing, its input counts as its tokens.
    type: str
    choices: [generate, complete, embed, score, transcribe]
    default: generate
    version_added: 0.5.0
  tokenizer:
    description: The model's folder or Hub id, for making prompts. The default is O(model).
    type: str
  concurrency:
    description: The numbers of simultaneous users to measure. A range such as V(1-64) doubles.
    type: list
    elements: raw
    default: [1, 8]
  input_len:
    description: Tokens in a prompt, as a number or like V(8k).
    type: raw
    default: 256
  output_len:
    description: Tokens in a reply.
    type: raw
    default: 64
  lengths:
    description: Several pairs such as V(8k/1k), in place of O(input_len) and O(output_len).
    type: list
    elements: str
  rounds:
    description: Measured requests for each user.
    type: int
    default: 2
  warmup_rounds:
    description: Short requests for each user before a point.
    type: int
    default: 1
  range_ratio:
    description: As InferenceX means it, lengths are drawn from this share of the length up to all of it.
    type: float
    default: 1
  chat_template:
    description: Send the prompts as chats. With O(speculative) they always are, so set this for the arm without.
    type: bool
    default: false
  prompts_file:
    description: Your own prompts on the host, one a line. In a C(.jsonl) file, each line is JSON with a C(prompt).
    type: path
  timeout:
    description: Seconds for one point, after which the gate fails.
    type: float
    default: 300
  budget:
    description:
      - Seconds for all points. Those that it cuts off are a warning.
      - The points that O(baseline) finished in this time, and at least its quickest, may run beyond it to be compared.
    type: float
  min_tok_s_user:
    description: A floor for one user's tokens a second.
    type: float
  min_tok_s_gpu:
    description: A floor for output tokens a second and GPU.
    type: float
  max_ttft_ms:
    description: A ceiling for the median time to the first token.
    type: float
  max_tpot_ms:
    description: A ceiling for the median time for a token.
    type: float
  min_acceptance_length:
    description: A floor with speculation. For C(ngram) and C(suffix) it only warns.
    type: float
    default: 1.1
  baseline:
    description: The points of an earlier release, to find a regression against.
    type: list
    elements: dict
    default: []
  max_regression:
    description: The share by which a speed may fall, unless the baseline's own noise is larger.
    type: float
    default: 0.1
  on_regression:
    description:
      - What a regression means.
      - A fall that another layout or speculation, or other traffic, can explain is at most a warning.
    type: str
    choices: [fail, warn, ignore]
    default: fail
  gpu_indexes:
    description: The server's GPUs on this host, whose power gives the energy for a token.
    type: list
    elements: int
    default: []
  neighbours:
    description: The addresses of other servers on the same GPUs. While one is busy, a speed may fall to a third.
    type: list
    elements: str
    default: []
    version_added: 0.5.0
  replicas:
    description:
      - The addresses of further replicas of the server at O(url). A point's users are then dealt out among all of them.
      - Means and medians are averaged over the replicas, and each tail is the worst replica's.
    type: list
    elements: str
    default: []
    version_added: 0.5.0
  labels:
    description: Further fields for every point.
    type: dict
    default: {}
    version_added: 0.5.0
  journal:
    description: A file to add the points to, from which a sweep resumes.
    type: path
  layout:
    description: The server's layout, to label the points.
    type: str
    default: tp1
  gpus:
    description: The server's GPUs, to divide its throughput by. The default is O(layout)'s for each replica.
    type: int
  speculative:
    description:
      - The server's speculative method, or V(none).
      - Without it, a server that has counters of speculation is taken to use it, under the name V(unknown).
    type: str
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
- name: Read the host's record
  modelops.vllm.vllm_host_info:
  register: host

- name: Require of its first replica 60 tokens a second for one user
  modelops.vllm.vllm_bench:
    url: "{{ host.services.default.urls[0] }}"
    engine: "{{ host.services.default.record.current.release.engine.path }}"
    tokenizer: "{{ host.services.default.record.current.release.snapshots[0].path }}"
    layout: "{{ host.services.default.record.current.release.layout }}"
    input_len: 256
    output_len: 64
    concurrency: [1, 16]
    min_tok_s_user: 60
  vars:
    ansible_python_interpreter: /opt/modelops-vllm/tools/bin/python
"""

RETURN = r"""
checks:
  description: Each has C(name), C(status) (V(pass), V(warn), V(fail) or V(skipped)), C(detail) and C(remedy).
  type: list
  elements: dict
  returned: when the gate ran
points:
  description:
    - One entry a point. C(input_len), C(output_len), C(concurrency), C(layout), C(tp), C(ep), C(dp), C(pp), C(gpus),
      C(speculative), C(chat_template), C(range_ratio) and C(prompts) say what was measured.
    - C(tok_s_user) is 1000 over the median time for a token in ms. C(tok_s) and C(tok_s_gpu) count output tokens, and
      C(total_tok_s) and C(total_tok_s_gpu) input too.
    - Latencies are named like C(median_ttft_ms), for the mean, median, std, p90, p99 and p99.9 of C(ttft), C(tpot),
      C(itl) and C(e2el).
    - C(requests), C(failed), C(duration_s), C(warmup_s), C(input_tokens), C(output_tokens) and
      C(joules_per_token). C(shared) is there if one of O(neighbours) was busy.
    - From the server's counters, or null, C(preemptions), C(other_tokens), C(drafts), C(acceptance_length), and as
      shares of 1, C(acceptance_rate) and C(acceptance_by_position).
  type: list
  elements: dict
  returned: when the gate ran
"""

from typing import Any

from ..module_utils._gates.bench import request
from ..module_utils._module import Module, execute


def bench(module: Module) -> dict[str, Any]:
    return request.answer(module.params, dry_run=module.check_mode)


def main() -> None:
    execute(Module(request.OPTIONS, supports_check_mode=True), bench, needs=["requests", "prometheus_client"])


if __name__ == "__main__":
    main()
