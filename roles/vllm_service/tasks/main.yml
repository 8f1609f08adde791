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

# Writing units takes the host's lock, which a pivot gives back in its report.
- name: Unlock the host, outside a pivot
  modelops.vllm.vllm_release:
    state: unlocked
    pivot: "{{ vllm_service_pivot }}"
  when: vllm_service_release | length > 0 and vllm_pivot_state is not defined
