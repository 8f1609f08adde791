---
DOCUMENTATION:
  name: _lost_protection
  short_description: Name what new settings would take from a gateway unasked
  version_added: 0.5.0
  description: Private to the collection's playbooks and roles.
  positional: settings
  options:
    _input:
      description: The C(gateway) that M(modelops.vllm.vllm_host_info) returned.
      type: dict
      required: true
    settings:
      description: The variables of the C(vllm_gateway) role, without their prefix.
      type: dict
      required: true

EXAMPLES: |
  - name: See whether the key would go
    ansible.builtin.debug:
      msg: "{{ {'has_key': true, 'has_tls': false} | modelops.vllm._lost_protection({'api_key': '', 'allow_open': false}) | length }}"
    # => 1

RETURN:
  _value:
    description: A message for each protection that would be lost.
    type: list
    elements: str
