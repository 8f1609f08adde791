---
- name: Look | Look for earlier targets  # noqa: run-once[task]
  ansible.builtin.stat:
    path: "{{ __vllm_monitoring_targets }}"
  run_once: true
  delegate_to: "{{ __vllm_monitoring_place.host }}"
  vars:
    ansible_become: "{{ __vllm_monitoring_place.host != 'localhost' }}"
    # Ansible would put the asking host's name into an address or a login that is made from this.
    inventory_hostname: "{{ __vllm_monitoring_place.host }}"  # noqa: var-naming[read-only]
  register: __vllm_monitoring_in_use
