---
DOCUMENTATION:
  name: pareto
  short_description: Keep the points that no other beats on both speeds
  version_added: 0.1.0
  description:
    - The speeds are C(tok_s_user) and C(tok_s_gpu). All points are compared, so select one pair of lengths first if you want its own frontier.
    - Points with failed requests are left out. Numbers may be text, as from a CSV file.
  options:
    _input:
      description: Points, as M(modelops.vllm.vllm_bench) returns them.
      type: list
      elements: dict
      required: true

EXAMPLES: |
  - name: Show the frontier
    ansible.builtin.debug:
      msg: "{{ bench.points | modelops.vllm.pareto }}"

RETURN:
  _value:
    description: Those points, the highest C(tok_s_user) first.
    type: list
    elements: dict
