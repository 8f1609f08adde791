---
DOCUMENTATION:
  name: _smoke_arguments
  short_description: Work out the arguments of vllm_smoke for a release
  version_added: 0.1.0
  description:
    - Private to the collection's playbooks and roles.
    - Among them is the reference of the drift check, from the host's own record or else from another host.
  positional: known, peers
  options:
    _input:
      description: The release.
      type: dict
      required: true
    known:
      description: The host's record.
      type: dict
      required: true
    peers:
      description: What each host of the fleet serves, by its name.
      type: dict

EXAMPLES: |
  - name: Show what the current release's drift is measured against
    ansible.builtin.debug:
      msg: "{{ (host.record.current.release | modelops.vllm._smoke_arguments(host.record)).reference.source }}"
    # => "blue tp4 (07849c4f) on this host"

RETURN:
  _value:
    description: All of the module's arguments but the address.
    type: dict
