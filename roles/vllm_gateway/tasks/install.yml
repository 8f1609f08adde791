---
- name: Install | Install the distribution's package
  ansible.builtin.include_role:
    name: modelops.vllm.vllm_host
    tasks_from: packages
  vars:
    __vllm_host_install: [haproxy]

# Only because the package is new here. An HAProxy that the host already had is never touched.
- name: Install | Keep the package's own service off
  ansible.builtin.systemd_service:
    name: haproxy.service
    enabled: false
  when: not ansible_check_mode
