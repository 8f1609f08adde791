---
- name: Survey | Check the host's settings
  ansible.builtin.assert:
    that:
      - __vllm_host_vars.dir is match(__vllm_host_folder_pattern)
      - __vllm_host_vars.user is match('^(?!root$)[a-z_][a-z0-9_-]*$')
    fail_msg: >-
      vllm_host_dir must be an absolute path without spaces, outside /tmp and /var/tmp,
      and vllm_host_user the name of an account other than root.
    quiet: true

- name: Survey | Read the host's system, cards and record
  modelops.vllm.vllm_host_info:
    packages: >-
      {{ __vllm_host_systems.values() | map(attribute='packages') | flatten
         + __vllm_host_systems.values() | map(attribute='compilers') | flatten + ['haproxy'] }}
  register: __vllm_host_survey

- name: Survey | Keep the findings
  ansible.builtin.set_fact:
    vllm_host_state: "{{ __vllm_host_survey }}"
    vllm_host_python: "{{ __vllm_host_tools }}/bin/python"

- name: Survey | Refuse a distribution that is not supported
  ansible.builtin.fail:
    msg: This host runs {{ vllm_host_state.system.id }}. Use Ubuntu, Debian or a member of the RHEL family.
  when: vllm_host_state.system.family not in __vllm_host_systems
