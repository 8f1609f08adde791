---
DOCUMENTATION:
  name: _fleet
  short_description: Name the group that the playbooks work on
  version_added: 0.1.0
  description:
    - Private to the collection's playbooks and roles.
    - An empty inventory gives V(localhost), so that a task can refuse it. With no host at all, Ansible would report success.
    - It refuses an inventory in which the group's name seems to be misspelt.
  positional: part, limit
  options:
    _input:
      description: Ansible's C(groups).
      type: dict
      required: true
    part:
      description: V(workers) for only the workers of groups, V(batches) for all but those, or V(removal) for hosts that are to stop serving.
      type: str
      default: all
    limit:
      description: For V(removal), the run's C(--limit). Without one, an inventory that has groups must have C(vllm).
      type: str

EXAMPLES: |
  - name: Name the group
    ansible.builtin.debug:
      msg: "{{ {'all': ['gpu1', 'web1'], 'vllm': ['gpu1']} | modelops.vllm._fleet }}"
    # => "vllm"

RETURN:
  _value:
    description: V(vllm) if there is such a group, or else V(all).
    type: str
