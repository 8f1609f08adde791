---
- name: Survey | Refuse an empty inventory
  ansible.builtin.fail:
    msg: The inventory has no hosts. Give one with -i, or copy inventory/example to inventory/fleet.
  when: groups.all | length == 0

- name: Survey | Refuse a cap that is no count
  ansible.builtin.fail:
    msg: vllm_pivot_max_hosts is '{{ __vllm_pivot_vars.max_hosts }}'. Give a whole number from 1 up, or leave it empty to switch every host.
  when: __vllm_pivot_vars.max_hosts is not match('([1-9][0-9]*)?$')

- name: Survey | Gather the settings of a switch
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_service
    tasks_from: settings

- name: Survey | Open the host's row of the report
  ansible.builtin.import_tasks: forget.yml

- name: Survey | Look at the host
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_host
    tasks_from: survey

- name: Survey | Note what it serves
  ansible.builtin.set_fact:
    vllm_pivot_state: "{{ vllm_pivot_state | combine({'serving': vllm_host_state.serving}) }}"
    __vllm_pivot_current: "{{ vllm_host_state.record.current }}"
    __vllm_pivot_live: "{{ vllm_host_state.record.current }}"  # unlike the above, it follows a switch
    __vllm_pivot_fleet: "{{ ansible_play_hosts_all }}"
    __vllm_pivot_survey:
      state: "{{ vllm_host_state }}"
      settings:
        group: "{{ __vllm_service_vars.group }}"
        interface: "{{ __vllm_service_vars.node_interface }}"
        address: "{{ __vllm_service_vars.node_address }}"
        port: "{{ __vllm_service_vars.node_port }}"
        gpus: "{{ __vllm_service_vars.gpus }}"
    __vllm_pivot_serving_id: "{{ vllm_host_state.record.current.id | default('') }}"
