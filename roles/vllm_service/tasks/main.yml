---
- name: Gather the settings
  ansible.builtin.include_tasks: settings.yml
  when: vllm_service_pivot is not defined

- name: Install the agent and its timers
  modelops.vllm.vllm_agent:
    python: "{{ vllm_host_python }}"
    hang_timeout: "{{ vllm_service_hang_timeout }}"

- name: Write the units
  modelops.vllm.vllm_release:
    state: staged
    release: "{{ vllm_service_release }}"
    pivot: "{{ vllm_service_pivot }}"
  register: vllm_service_result
  when: vllm_service_release | length > 0
