---
# Stops and starts the release that each host serves, one host at a time and through the same gates as a pivot.
- name: Prepare the restart
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Prepare the restart
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: prepare_rollback
      vars:
        __vllm_pivot_is_restart: true

- name: Restart host by host
  hosts: "{{ lookup('modelops.vllm._batches', 'batch').hosts }}"
  become: true
  gather_facts: false
  # Each host goes at its own pace, so a slow start elsewhere in the batch adds nothing to its outage.
  strategy: ansible.builtin.host_pinned
  serial: "{{ lookup('modelops.vllm._batches', 'batch').sizes }}"
  tasks:
    - name: Restart host by host
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: switch

- name: See to the workers of groups
  hosts: "{{ lookup('modelops.vllm._batches', 'workers').hosts }}"
  become: true
  gather_facts: false
  strategy: ansible.builtin.host_pinned
  tasks:
    - name: See to the workers of groups
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: switch
      vars:
        __vllm_pivot_turn: workers

- name: Report
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: report
