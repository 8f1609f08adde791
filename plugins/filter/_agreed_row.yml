---
DOCUMENTATION:
  name: _agreed_row
  short_description: Fail a node whose group staged different releases
  version_added: 0.2.0
  description:
    - Private to the collection's playbooks and roles.
  positional: staged
  options:
    _input:
      description: The node's row of the report.
      type: dict
      required: true
    staged:
      description: By node, what M(modelops.vllm.vllm_release) answered.
      type: dict
      required: true

EXAMPLES: |
  - name: Switch the whole group if one node needs it
    ansible.builtin.debug:
      msg: "{{ {'outcome': 'unchanged'} | modelops.vllm._agreed_row(staged) }}"
    vars:
      staged:
        gpu1: {id: bd32c636, up_to_date: true}
        gpu2: {id: bd32c636, up_to_date: false}
    # => {"outcome": "staged"}

RETURN:
  _value:
    description: The row.
    type: dict
