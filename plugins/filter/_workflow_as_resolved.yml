---
DOCUMENTATION:
  name: _workflow_as_resolved
  short_description: Hold a request to what a workflow's plan resolved
  version_added: 0.2.0
  description:
    - Private to the collection's playbooks and roles.
  positional: wishes, artifact, host
  options:
    _input:
      description: A host's request, from M(modelops.vllm.vllm_request).
      type: dict
      required: true
    wishes:
      description: What the operator asked for.
      type: dict
      required: true
    artifact:
      description: The value of C(vllm_pivot_resolved).
      type: dict
      required: true
    host:
      description: The host's name in the inventory.
      type: str
      required: true

EXAMPLES: |
  - name: Work out a request
    modelops.vllm.vllm_request:
      wishes: {model: smollm2-135m, engine: nightly}
      hardware: 8x-b300
    register: wanted

  - name: Show that a later job gets the plan's engine
    ansible.builtin.debug:
      msg: "{{ (wanted.request | modelops.vllm._workflow_as_resolved({}, {'gpu1': planned}, 'gpu1')).engine.source }}"
    vars:
      pinned: {engine: {source: 0.35.0}, snapshots: [{repo: "{{ wanted.request.snapshots[0].repo }}", commit: 12fd25f77366fa6b3b4b768ec3050bf629380bac}]}
      planned: "{{ wanted.request | modelops.vllm._workflow_resolved({}, pinned) }}"
    # => "0.35.0"

RETURN:
  _value:
    description: The request with the plan's engine and commits. One for another model or other settings is refused.
    type: dict
