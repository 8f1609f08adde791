---
- name: Bisect open | Prepare the host
  ansible.builtin.import_tasks: prepare_host.yml

- name: Bisect open | Install the agent
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_service
  vars:
    __vllm_service_is_locked: true

- name: Bisect open | Set up the gateway
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_gateway
  vars:
    __vllm_gateway_is_surveyed: true

- name: Bisect open | List the commits, and choose the first to try
  modelops.vllm.vllm_rollout:
    step: open_search
    given:
      good: "{{ good | default('', true) }}"
      bad: "{{ bad | default('', true) }}"
  environment: "{{ __vllm_pivot_host.wants.environment }}"
  vars:
    ansible_python_interpreter: "{{ __vllm_pivot_python }}"
  register: __vllm_pivot
