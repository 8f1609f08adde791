---
- name: Require a host
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Look for it in the inventory
      ansible.builtin.fail:
        msg: Set GPU_HOST to a host with a card, such as ops@gpu7, and GPU_VARS, if at all, to a YAML file.
      when: "'gpu' not in groups.all"

- name: Refuse a host that is in use
  hosts: vllm
  become: true
  gather_facts: false
  tasks:
    - name: Read its record
      modelops.vllm.vllm_host_info:
      register: gpu_host

    - name: Leave any other release alone
      ansible.builtin.fail:
        msg: This host serves {{ gpu_host.serving }}, which the scenario would stop. Run the remove playbook first.
      when: gpu_host.record.current.release.name | default(model) != model
