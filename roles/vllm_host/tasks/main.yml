---
# A pivot that holds the host's lock has just done that.
- name: Look at the host
  ansible.builtin.import_tasks: survey.yml
  when: not __vllm_service_is_locked | default(false)

- name: Install packages
  ansible.builtin.include_tasks: packages.yml
  vars:
    __vllm_host_install: "{{ __vllm_host_missing }}"
  when: __vllm_host_missing | length > 0

# A system account, because logind clears a login account's shared memory when its last session ends.
- name: Create the service account
  ansible.builtin.user:
    name: "{{ __vllm_host_vars.user }}"
    system: true
    home: "{{ __vllm_host_vars.dir }}/home"
    create_home: false
    shell: /usr/sbin/nologin

- name: Install the tools environment
  ansible.builtin.import_tasks: tools.yml
