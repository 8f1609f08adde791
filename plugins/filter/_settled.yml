---
DOCUMENTATION:
  name: _settled
  short_description: Complete a host's request with its layout and its engine's version
  version_added: 0.1.0
  description:
    - Private to the collection's playbooks and roles.
  positional: layout, engine_version, hardware
  options:
    _input:
      description: What M(modelops.vllm.vllm_request) returned.
      type: dict
      required: true
    layout:
      description: The layout that was asked for or chosen.
      type: str
      required: true
    engine_version:
      description: The installed engine's version, or null.
      type: str
      required: true
    hardware:
      description: The host's cards.
      type: raw
      required: true

EXAMPLES: |
  - name: Work out a request
    modelops.vllm.vllm_request:
      wishes: {model: smollm2-135m}
      hardware: 8x-b300
    register: wanted

  - name: Show an option that follows from the layout
    ansible.builtin.debug:
      msg: "{{ (wanted.request | modelops.vllm._settled('dp4', '0.35.0', '8x-b300')).serve['data-parallel-size'] }}"
    # => 4

RETURN:
  _value:
    description: The request, with the options that follow from them.
    type: dict
