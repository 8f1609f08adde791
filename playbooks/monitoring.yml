---
# Writes Prometheus's targets and alert rules from the hosts' records. It changes nothing on those hosts.
- name: Tell Prometheus about the fleet
  hosts: "{{ groups | modelops.vllm._fleet }}"
  become: true
  gather_facts: false
  tasks:
    - name: Tell Prometheus about the fleet
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_monitoring
