---
DOCUMENTATION:
  name: _workflow_staged
  short_description: Note or check the switch that a workflow staged on a host
  version_added: 0.2.0
  description:
    - Private to the collection's playbooks and roles.
  positional: release, artifact, host
  options:
    _input:
      description: The host's record.
      type: dict
      required: true
    release:
      description: The label of the release that this job staged.
      type: str
      required: true
    artifact:
      description: The value of C(vllm_pivot_staged), which is empty in the first job that stages.
      type: dict
      required: true
    host:
      description: The host's name in the inventory.
      type: str
      required: true

EXAMPLES: |
  - name: Show the entry
    ansible.builtin.debug:
      msg: "{{ {'current': none} | modelops.vllm._workflow_staged('glm-5 tp8 (bd32c636)', {}, 'gpu1') }}"
    # => {"before": "nothing", "after": "glm-5 tp8 (bd32c636)"}

RETURN:
  _value:
    description: The host's entry in C(vllm_pivot_staged). A release or a host that has changed since is refused.
    type: dict
