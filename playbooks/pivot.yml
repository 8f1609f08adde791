---
# Moves the fleet to a model: ansible-playbook playbooks/pivot.yml -e model=minimax-m2.5
- name: Stage the release while the old one serves
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Stage the release while the old one serves
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot

- name: Switch a canary, then the rest
  hosts: "{{ lookup('modelops.vllm._batches', 'batch').hosts }}"
  become: true
  gather_facts: false
  # Each host goes at its own pace, so a slow start elsewhere in the batch adds nothing to its outage.
  strategy: ansible.builtin.host_pinned
  serial: "{{ lookup('modelops.vllm._batches', 'batch').sizes }}"
  tasks:
    - name: Switch a canary, then the rest
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: switch

- name: Take switched hosts back, if asked to
  hosts: "{{ lookup('modelops.vllm._batches', 'take back').hosts }}"
  become: true
  gather_facts: false
  strategy: ansible.builtin.host_pinned
  serial: "{{ lookup('modelops.vllm._batches', 'take back').sizes }}"
  tasks:
    - name: Take switched hosts back, if asked to
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: switch
      vars:
        __vllm_pivot_turn: take back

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
