---
# A pivot that holds the host's lock has just done these two.
- name: Look at the host
  ansible.builtin.import_tasks: survey.yml
  when: not __vllm_host_is_surveyed | default(false)

- name: Look for what the host has of its own
  ansible.builtin.include_tasks: ownership.yml
  when: not __vllm_host_is_surveyed | default(false)

# Also where needrestart is not installed yet.
- name: Keep package upgrades from restarting the engine and the gateway
  ansible.builtin.copy:
    src: modelops-vllm.conf
    dest: /etc/needrestart/conf.d/
    mode: "0644"
    directory_mode: "0755"
  when: vllm_host_state.system.family == 'debian'

- name: Install packages
  ansible.builtin.include_tasks: packages.yml
  vars:
    __vllm_host_install: "{{ __vllm_host_missing }}"
  when: __vllm_host_missing | length > 0

# A system account, because logind clears a login account's shared memory when its last session ends.
- name: Create the service account
  ansible.builtin.user:
    name: "{{ __vllm_host_vars.user }}"
    group: "{{ __vllm_host_vars.user if __vllm_host_found.has_group else omit }}"
    comment: "{{ 'modelops.vllm in an older group' if __vllm_host_found.has_group else 'modelops.vllm' }}"
    system: true
    home: "{{ __vllm_host_vars.dir }}/home"
    create_home: false
    shell: /usr/sbin/nologin
  when: not __vllm_host_found.has_account

- name: Install the tools environment
  ansible.builtin.import_tasks: tools.yml
