---
DOCUMENTATION:
  name: matched_pairs
  short_description: Set each speculative point against its twin without speculation
  version_added: 0.1.0
  description:
    - Twins have the same lengths, concurrency and parallel sizes and, where points name them, the same host and method.
    - Points with failed requests are left out. Numbers may be text, as from a CSV file.
  seealso:
    - plugin: modelops.vllm.pareto
      plugin_type: filter
  options:
    _input:
      description: Points, as M(modelops.vllm.vllm_bench) returns them.
      type: list
      elements: dict
      required: true

EXAMPLES: |
  - name: Show what speculation buys a user
    ansible.builtin.debug:
      msg: "{{ points | modelops.vllm.matched_pairs | map(attribute='user_speedup') }}"
    vars:
      points:
        - {tp: 4, concurrency: 1, speculative: none, tok_s_user: 100, tok_s_gpu: 25}
        - {tp: 4, concurrency: 1, speculative: eagle3, tok_s_user: 250, tok_s_gpu: 60}
        - {tp: 4, concurrency: 8, speculative: eagle3, tok_s_user: 150, tok_s_gpu: 290}
    # => [2.5]

RETURN:
  _value:
    description: Each speculative point that has a twin, with C(user_speedup), C(gpu_speedup), C(plain_tok_s_user) and C(plain_tok_s_gpu).
    type: list
    elements: dict
