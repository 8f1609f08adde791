---
- name: Take the host to the release that the sweep must put back
  ansible.builtin.import_playbook: ../vllm_pivot/converge.yml

- name: Remove the results of an earlier run
  hosts: vllm
  gather_facts: false
  tasks:
    - name: Remove them
      ansible.builtin.file:
        path: "{{ vllm_sweep_dir }}"
        state: absent
      delegate_to: localhost
