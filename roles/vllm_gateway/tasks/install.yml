---
- name: Install | Install the distribution's package
  ansible.builtin.include_role:
    name: modelops.vllm.vllm_host
    tasks_from: packages
  vars:
    __vllm_host_install: [haproxy]

# Only the link that the package made. `systemctl disable` would also act on a haproxy.service that was written by hand.
- name: Install | Keep the package's own service off
  ansible.builtin.file:
    path: /etc/systemd/system/multi-user.target.wants/haproxy.service
    state: absent
  when: not __vllm_gateway_found.haproxy_starts_at_boot
