---
DOCUMENTATION:
  name: _declared_places
  short_description: Check the inventory's groups of nodes, and give each host its place
  version_added: 0.2.0
  description:
    - Private to the collection's playbooks and roles.
  positional: groups, waive
  options:
    _input:
      description: By host, its group C(settings) and its C(state) from M(modelops.vllm.vllm_host_info).
      type: dict
      required: true
    groups:
      description: The inventory's groups.
      type: dict
      required: true
    waive:
      description: Names of checks that only warn.
      type: list

EXAMPLES: |
  - name: Show the places
    ansible.builtin.debug:
      msg: "{{ hosts | modelops.vllm._declared_places({'all': ['gpu1']}) }}"
    vars:
      hosts:
        gpu1: {settings: {group: ""}, state: {record: {current: null}}}
    # => {"gpu1": {"group": null, "head": "", "former_head": ""}}

RETURN:
  _value:
    description: By host, its C(group), the C(head) that it is to follow, and the C(former_head) that it is to leave.
    type: dict
