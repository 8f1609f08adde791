---
- name: Settings | Check them
  ansible.builtin.assert:
    that:
      - __vllm_service_vars.address is match('^127(\.\d{1,3}){3}$')
      - __vllm_service_vars.revert_after >= 5
    fail_msg: >-
      vllm_service_address must be a 127.x.x.x address, since clients must not get past the gateway,
      and vllm_service_revert_after at least 5.
    quiet: true

- name: Settings | Refuse what is not the name of a unit
  ansible.builtin.fail:
    msg: vllm_service_take_over must hold whole names of units, such as vllm.service, and holds {{ __vllm_service_take_over }}.
  when: __vllm_service_take_over | reject('match', __vllm_service_unit_pattern) | list | length > 0

- name: Settings | Keep them for the switch
  ansible.builtin.set_fact:
    vllm_service_pivot:
      id: "{{ (now().isoformat() ~ (2 ** 60) | random) | hash('sha256') }}"
      owner: "{{ 'AWX job ' ~ awx_job_id if awx_job_id is defined else 'a playbook' }} started at {{ now(utc=true, fmt='%F %T') }} UTC"
      revert_after: "{{ __vllm_service_vars.revert_after }}"
      first_port: "{{ __vllm_service_vars.first_port }}"
      gpus: "{{ __vllm_service_vars.gpus }}"
      side_by_side: "{{ __vllm_service_vars.side_by_side }}"
      drain_timeout: "{{ __vllm_service_vars.drain_timeout }}"
      start_timeout: "{{ __vllm_service_vars.start_timeout }}"
      stall_timeout: "{{ __vllm_service_vars.stall_timeout }}"
      gpu_release_timeout: "{{ __vllm_service_vars.gpu_release_timeout }}"
      head_start_timeout: "{{ __vllm_service_vars.head_start_timeout }}"
      reconnect_timeout: "{{ __vllm_service_vars.reconnect_timeout }}"
      take_over: "{{ __vllm_service_take_over }}"
