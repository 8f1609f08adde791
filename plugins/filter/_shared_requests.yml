---
DOCUMENTATION:
  name: _shared_requests
  short_description: Give every node of a group its head's request
  version_added: 0.2.0
  description:
    - Private to the collection's playbooks and roles.
  positional: places, hosts
  options:
    _input:
      description: By host, what M(modelops.vllm.vllm_request) returned.
      type: dict
      required: true
    places:
      description: What P(modelops.vllm._declared_places#filter) returned.
      type: dict
      required: true
    hosts:
      description: What that was given.
      type: dict
      required: true

EXAMPLES: |
  - name: Leave a single host's request as it is
    ansible.builtin.debug:
      msg: "{{ {'gpu1': {'name': 'glm-5'}} | modelops.vllm._shared_requests(places, {}) }}"
    vars:
      places:
        gpu1: {group: null, head: "", former_head: ""}
    # => {"gpu1": {"name": "glm-5"}}

RETURN:
  _value:
    description: The requests.
    type: dict
