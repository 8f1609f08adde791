---
# Takes away all that the collection created on the hosts, apart from weights. With --check it only lists that.
- name: Uninstall the routers
  hosts: "{{ 'vllm_router' if groups.vllm_router | default([]) else '!all' }}"
  become: true
  gather_facts: false
  tasks:
    - name: Uninstall the routers
      modelops.vllm.vllm_router:
        state: absent

- name: Uninstall the collection's part of the hosts
  hosts: "{{ groups | modelops.vllm._fleet(is_removal=not ansible_limit | default(none)) }}"
  become: true
  gather_facts: false
  tasks:
    - name: Uninstall the collection's part of the hosts
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: uninstall

- name: Report
  hosts: "{{ groups | modelops.vllm._fleet(is_removal=not ansible_limit | default(none)) }}"
  become: true
  gather_facts: false
  tasks:
    - name: Report
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: report
