---
- name: Survey | Read the host's system, cards and record
  modelops.vllm.vllm_host_info:
    tools: "{{ __vllm_host_tools }}"
  register: __vllm_host_survey

- name: Survey | Keep the findings
  ansible.builtin.set_fact:
    vllm_host_state: "{{ __vllm_host_survey }}"
    vllm_host_python: "{{ __vllm_host_tools }}/bin/python"

- name: Survey | Refuse a distribution that is not supported
  ansible.builtin.fail:
    msg: This host runs {{ vllm_host_state.system.id }}. Use Ubuntu, Debian or a member of the RHEL family.
  when: vllm_host_state.system.family == 'other'
