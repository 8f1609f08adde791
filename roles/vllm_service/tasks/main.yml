---
# A pivot that holds the host's lock has done that, and the lock is in that name.
- name: Name this run
  ansible.builtin.include_tasks: settings.yml
  when: not __vllm_service_is_locked | default(false)

- name: Install the agent and its timers
  modelops.vllm.vllm_agent:
    python: "{{ vllm_host_python }}"
    hang_timeout: "{{ __vllm_service_vars.hang_timeout }}"

- name: Write the units
  modelops.vllm.vllm_switch:
    step: stage
    service: "{{ __vllm_service_vars.release.service | default('default') }}"
    settings: "{{ __vllm_service_vars.staging | default({}) }}"
    release: "{{ __vllm_service_vars.release }}"
    rollout: "{{ __vllm_service_vars.rollout | default(none) }}"
    holder: "{{ vllm_service_pivot }}"
  register: vllm_service_result
  when: __vllm_service_vars.release | length > 0

# Writing units takes the host's lock, which a pivot gives back in its report.
- name: Unlock the host, outside a pivot
  modelops.vllm.vllm_switch:
    step: unlock
    holder: "{{ vllm_service_pivot }}"
  when: __vllm_service_vars.release | length > 0 and not __vllm_service_is_locked | default(false)
