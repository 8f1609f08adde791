---
DOCUMENTATION:
  name: _fleet
  short_description: Name the group that the playbooks work on
  version_added: 0.1.0
  description:
    - Private to the collection's playbooks and roles.
    - An empty inventory gives V(localhost), so that a task can refuse it. With no host at all, Ansible would report success.
    - It refuses an inventory in which the group's name seems to be misspelt.
  options:
    _input:
      description: Ansible's C(groups).
      type: dict
      required: true
    is_removal:
      description: The hosts are to stop serving, and no limit names them. An inventory that has groups must then have C(vllm).
      type: bool
      default: false

EXAMPLES: |
  - name: Name the group
    ansible.builtin.debug:
      msg: "{{ {'all': ['gpu1', 'web1'], 'vllm': ['gpu1']} | modelops.vllm._fleet }}"
    # => "vllm"

RETURN:
  _value:
    description: V(vllm) if there is such a group, or else V(all).
    type: str
