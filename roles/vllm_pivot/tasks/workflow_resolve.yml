---
- name: Workflow resolve | Refuse a plan without hosts
  ansible.builtin.fail:
    msg: A workflow plans for the hosts that it will switch, and hardware is set to {{ __vllm_pivot_vars.hardware }}. Leave it empty.
  when: __vllm_pivot_vars.hardware | length > 0

- name: Workflow resolve | Pin the engine and the model for the whole fleet  # noqa: run-once[task]
  modelops.vllm.vllm_resolve:
    requests: "{{ __vllm_pivot_requests }}"
    token: "{{ __vllm_model_vars.token or omit }}"
    endpoint: "{{ __vllm_model_vars.endpoint or omit }}"
  environment: "{{ __vllm_host_vars.environment }}"
  run_once: true
  register: __vllm_pivot_pinned

- name: Workflow resolve | Keep the host's entry
  ansible.builtin.set_fact:
    __vllm_pivot_entry: "{{ __vllm_pivot_wanted.request | modelops.vllm._workflow_resolved(__vllm_pivot_wishes, __vllm_pivot_own) }}"
    __vllm_pivot_wanted: "{{ __vllm_pivot_wanted | combine({'request': __vllm_pivot_own}) }}"
    __vllm_pivot_resolved_notes:
      - "will ship the engine {{ __vllm_pivot_own.engine.source }}"
      - "will ship {{ __vllm_pivot_own.snapshots | map(attribute='repo') | zip(__vllm_pivot_commits) | map('join', ' at ') | join(' with ') }}"
  vars:
    __vllm_pivot_own: "{{ __vllm_pivot_pinned.requests[inventory_hostname] }}"
    __vllm_pivot_commits: "{{ __vllm_pivot_own.snapshots | map(attribute='commit') }}"

- name: Workflow resolve | Publish it for the later jobs
  ansible.builtin.set_stats:
    data:
      vllm_pivot_resolved: "{{ {inventory_hostname: __vllm_pivot_entry} }}"
