---
DOCUMENTATION:
  name: _troubled
  short_description: List the hosts that stop a rollout
  version_added: 0.1.0
  description:
    - Private to the collection's playbooks and roles.
  positional: batch
  options:
    _input:
      description: Each host's state.
      type: dict
      required: true
    batch:
      description: The hosts that may be switching right now.
      type: list
      elements: str

EXAMPLES: |
  - name: List them
    ansible.builtin.debug:
      msg: "{{ {'gpu1': {'outcome': 'switched'}, 'gpu2': {'outcome': 'rolled back'}} | modelops.vllm._troubled }}"
    # => ["gpu2"]

RETURN:
  _value:
    description: The hosts' names.
    type: list
