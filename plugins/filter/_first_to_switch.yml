---
DOCUMENTATION:
  name: _first_to_switch
  short_description: Choose the hosts that a capped rollout switches
  version_added: 0.2.0
  description:
    - Private to the collection's playbooks and roles.
  positional: states, most
  options:
    _input:
      description: The hosts, in the order of the rollout.
      type: list
      required: true
    states:
      description: Each host's row of the report.
      type: dict
      required: true
    most:
      description: How many may switch.
      type: int
      required: true

EXAMPLES: |
  - name: Choose a canary
    ansible.builtin.debug:
      msg: "{{ ['a', 'b'] | modelops.vllm._first_to_switch({'a': {'outcome': 'unchanged'}, 'b': {'outcome': 'staged'}}, 1) }}"
    # => ["b"]

RETURN:
  _value:
    description: The first hosts that have something to switch to.
    type: list
