---
- name: Router | Refuse an inventory without routers, or without hosts for them
  ansible.builtin.fail:
    msg: Put the routers in a group vllm_router, and the hosts that serve in a group vllm.
  when: not (groups.vllm_router | default([]) and groups.vllm | default([]))

- name: Router | Look at the host
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_host
    tasks_from: survey

- name: Router | See that it has its certificate, and would change nothing of the host's own
  modelops.vllm.vllm_ownership:
    gateway:
      has_package: "{{ 'haproxy' not in vllm_host_state.missing_packages }}"
      tls_files: "{{ [__vllm_gateway_vars.tls_certificate, __vllm_gateway_vars.tls_key] | select }}"
  register: __vllm_gateway_found

- name: Router | Install HAProxy, and create its account
  ansible.builtin.import_tasks: provide.yml

- name: Router | Ask the hosts what they serve
  ansible.builtin.include_tasks: ask.yml
  loop: "{{ groups.vllm }}"
  loop_control:
    loop_var: __vllm_gateway_peer

- name: Router | Write its settings, and have it load them
  modelops.vllm.vllm_router:
    answers: "{{ __vllm_gateway_answers }}"
