---
- name: Workflow undo | Look at the host
  ansible.builtin.import_tasks: survey.yml

# A job that was killed leaves its lock behind, and perhaps a switch that the host is still finishing or undoing.
- name: Workflow undo | Let the host come to rest
  when: vllm_host_state.locked_by is not none or vllm_host_state.switching
  block:
    - name: Workflow undo | Wait for its lock and its switch to end
      modelops.vllm.vllm_host_info:
      register: __vllm_pivot_rest
      until: __vllm_pivot_rest is failed or not (__vllm_pivot_rest.locked_by or __vllm_pivot_rest.switching)
      delay: 5
      retries: "{{ ((vllm_service_pivot.revert_after | float + vllm_service_pivot.start_timeout | float) / 5) | int + 1 }}"

    - name: Workflow undo | Look at it again
      ansible.builtin.include_tasks: survey.yml

- name: Workflow undo | Decide whether it goes back
  ansible.builtin.set_fact:
    __vllm_pivot_targets: "{{ {inventory_hostname: __vllm_pivot_undoing.target} }}"
    vllm_pivot_state: "{{ vllm_pivot_state | combine(__vllm_pivot_undoing.row) }}"
  vars:
    __vllm_pivot_undoing: "{{ vllm_host_state | modelops.vllm._workflow_undoing(__vllm_pivot_vars.staged, inventory_hostname) }}"

# A lost host may be the very reason for this rollback. It fails the job, but must not keep the others from going back.
- name: Workflow undo | Go on without the hosts that dropped out
  ansible.builtin.set_fact:
    __vllm_pivot_given_up: "{{ ansible_play_hosts_all | difference(ansible_play_hosts) }}"
