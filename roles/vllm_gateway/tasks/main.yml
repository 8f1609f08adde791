---
- name: Check the settings
  ansible.builtin.import_tasks: preflight.yml

- name: Install HAProxy
  ansible.builtin.include_tasks: install.yml
  when: __vllm_gateway_needs_haproxy

# Not the engine's account, which may run a repository's code and must not be able to change routes.
- name: Create the gateway's account
  ansible.builtin.user:
    name: "{{ __vllm_gateway_user }}"
    system: true
    home: /nonexistent
    create_home: false
    shell: /usr/sbin/nologin

- name: Configure the gateway
  ansible.builtin.import_tasks: configure.yml

- name: Run the gateway
  ansible.builtin.include_tasks: run.yml
  when: not (ansible_check_mode and __vllm_gateway_unit is changed)
