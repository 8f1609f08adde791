---
DOCUMENTATION:
  name: _recorded_places
  short_description: Check that earlier releases keep groups whole, and give each host its place
  version_added: 0.2.0
  description:
    - Private to the collection's playbooks and roles.
  positional: groups, targets
  options:
    _input:
      description: By host, its group C(settings) and its C(state) from M(modelops.vllm.vllm_host_info).
      type: dict
      required: true
    groups:
      description: The inventory's groups.
      type: dict
      required: true
    targets:
      description: By host, the entry of its record to go back to.
      type: dict
      required: true

EXAMPLES: |
  - name: Show the places under no release
    ansible.builtin.debug:
      msg: "{{ hosts | modelops.vllm._recorded_places({'all': ['gpu1']}, {}) }}"
    vars:
      hosts:
        gpu1: {settings: {group: ""}, state: {record: {current: null}}}
    # => {"gpu1": {"group": null, "head": "", "former_head": ""}}

RETURN:
  _value:
    description: By host, its C(group), the C(head) that it is to follow, and the C(former_head) that it is to leave.
    type: dict
