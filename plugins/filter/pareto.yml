---
DOCUMENTATION:
  name: pareto
  short_description: Keep the points that no other beats on both speeds
  version_added: 0.1.0
  description:
    - The speeds are C(tok_s_user) and C(tok_s_gpu). All points are compared, so select one pair of lengths first if you want its own frontier.
    - Points with failed requests are left out. Numbers may be text, as from a CSV file.
  seealso:
    - plugin: modelops.vllm.matched_pairs
      plugin_type: filter
  options:
    _input:
      description: Points, as M(modelops.vllm.vllm_bench) returns them.
      type: list
      elements: dict
      required: true

EXAMPLES: |
  - name: Show the layouts on the frontier
    ansible.builtin.debug:
      msg: "{{ points | modelops.vllm.pareto | map(attribute='layout') }}"
    vars:
      points:
        - {layout: tp4, tok_s_user: 80, tok_s_gpu: 600}
        - {layout: tp8, tok_s_user: 120, tok_s_gpu: 300}
        - {layout: tp8-ep, tok_s_user: 70, tok_s_gpu: 500}
    # => ["tp8", "tp4"]

RETURN:
  _value:
    description: Those points, the highest C(tok_s_user) first.
    type: list
    elements: dict
