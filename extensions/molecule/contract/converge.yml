---
- name: Install pytest, and the gateway without starting it
  hosts: vllm
  become: true
  gather_facts: false
  tasks:
    - name: Install the packages
      ansible.builtin.apt:
        name: [haproxy, python3-pytest]
        install_recommends: false
        update_cache: true
      environment: "{{ vllm_host_environment }}"

    - name: Create the gateway's account
      ansible.builtin.user:
        name: vllm-gateway
        system: true
        create_home: false

    - name: Make its folder
      ansible.builtin.file:
        path: /etc/modelops-vllm/gateway
        state: directory
        mode: "0755"

    - name: Give it a backend, which the check of its settings needs
      ansible.builtin.copy:
        src: ../../../tests/fixtures/0.4.0/gateway/servers.cfg
        dest: /etc/modelops-vllm/gateway/
        mode: "0644"

    - name: Give it an empty map of names
      ansible.builtin.copy:
        content: ""
        dest: /etc/modelops-vllm/gateway/names.map
        mode: "0644"

    - name: Write its settings and its unit
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_gateway
        tasks_from: configure
