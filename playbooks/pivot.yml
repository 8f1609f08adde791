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
  hosts: "{{ groups | modelops.vllm._fleet('batches') }}"
  become: true
  gather_facts: false
  # Each host goes at its own pace, so a slow start elsewhere in the batch adds nothing to its outage.
  strategy: ansible.builtin.host_pinned
  serial: "{{ lookup('modelops.vllm._variables', 'vllm_pivot_batches', hosts=groups.vllm | default(groups.all)) }}"
  tasks:
    - name: Switch a canary, then the rest
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: switch

- name: Take switched hosts back, if asked to
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  strategy: ansible.builtin.host_pinned
  serial: "{{ lookup('modelops.vllm._variables', 'vllm_pivot_batches', hosts=groups.vllm | default(groups.all)) }}"
  tasks:
    - name: Take switched hosts back, if asked to
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: take_back

- name: See to the workers of groups
  hosts: "{{ groups | modelops.vllm._fleet('workers') }}"
  become: true
  gather_facts: false
  strategy: ansible.builtin.host_pinned
  tasks:
    - name: See to the workers of groups
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: workers

- name: Report
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: report
