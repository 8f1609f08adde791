---
DOCUMENTATION:
  name: _restored_outcome
  short_description: Name the outcome of a switch that failed
  version_added: 0.5.0
  description:
    - Private to the collection's playbooks and roles.
    - A commit that fails after the record's write is finished by the restore, so that host has switched.
  positional: candidate, before
  options:
    _input:
      description: What M(modelops.vllm.vllm_release) answered to the restore.
      type: dict
      required: true
    candidate:
      description: The id of the release that was started.
      type: str
      required: true
    before:
      description: The id of the release that the host had.
      type: str
      required: true

EXAMPLES: |
  - name: Name the outcome
    ansible.builtin.debug:
      msg: "{{ {'id': '7f40a398'} | modelops.vllm._restored_outcome('d68aecb9', '7f40a398') }}"
    # => "rolled back"

RETURN:
  _value:
    description: V(failed), V(ROLLBACK FAILED), V(rolled back) or V(switched).
    type: str
