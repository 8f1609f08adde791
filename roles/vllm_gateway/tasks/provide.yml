---
- name: Provide | Install HAProxy
  ansible.builtin.include_tasks: install.yml
  when: __vllm_gateway_found.needs_haproxy

# Not the engine's account, which may run a repository's code and must not be able to change routes.
- name: Provide | Create the gateway's account
  ansible.builtin.user:
    name: "{{ __vllm_gateway_user }}"
    group: "{{ __vllm_gateway_user if __vllm_gateway_found.has_group else omit }}"
    comment: "{{ 'modelops.vllm in an older group' if __vllm_gateway_found.has_group else 'modelops.vllm' }}"
    system: true
    home: /nonexistent
    create_home: false
    shell: /usr/sbin/nologin
  when: not __vllm_gateway_found.has_account
