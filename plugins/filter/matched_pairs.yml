---
DOCUMENTATION:
  name: matched_pairs
  short_description: Set each speculative point against its twin without speculation
  version_added: 0.1.0
  description:
    - Twins have the same lengths, concurrency and parallel sizes and, where points name them, the same host and method.
    - Points with failed requests are left out. Numbers may be text, as from a CSV file.
  options:
    _input:
      description: Points, as M(modelops.vllm.vllm_bench) returns them.
      type: list
      elements: dict
      required: true

EXAMPLES: |
  - name: Show what speculation buys a user
    ansible.builtin.debug:
      msg: "{{ (plain.points + speculative.points) | modelops.vllm.matched_pairs | map(attribute='user_speedup') }}"

RETURN:
  _value:
    description: Each speculative point that has a twin, with C(user_speedup), C(gpu_speedup), C(plain_tok_s_user) and C(plain_tok_s_gpu).
    type: list
    elements: dict
