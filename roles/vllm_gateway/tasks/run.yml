---
- name: Run | Start the gateway
  ansible.builtin.systemd_service:
    name: vllm-gateway.service
    state: started
    enabled: true
    daemon_reload: "{{ __vllm_gateway_unit is changed }}"
  register: __vllm_gateway_start

# Asked of the host instead of left to a handler, so that a new key is not lost when a run is interrupted.
- name: Run | Look for settings that it has not loaded
  ansible.builtin.command:
    cmd: diff --brief --recursive --exclude=servers.cfg --exclude=names.map {{ __vllm_gateway_loaded }} {{ __vllm_gateway_dir }}
  register: __vllm_gateway_difference
  changed_when: false
  failed_when: false

# A file that had to be rewritten may have been edited and loaded by hand, of which the copy knows nothing.
- name: Run | Load them
  when: __vllm_gateway_difference.rc != 0 or (__vllm_gateway_settings is changed and __vllm_gateway_start is not changed)
  block:
    - name: Run | Reload the gateway, which lets open streams finish
      ansible.builtin.systemd_service:
        name: vllm-gateway.service
        state: reloaded

    # HAProxy keeps its old settings, and reports no error, when it cannot bind the new address.
    - name: Run | See that it answers with the new settings
      ansible.builtin.uri:
        url: "{{ 'https' if __vllm_gateway_vars.tls_certificate else 'http' }}://{{ __vllm_gateway_host }}:{{ __vllm_gateway_vars.port }}/gateway"
        status_code: 204
        validate_certs: false
        use_proxy: false
        timeout: 5
      vars:
        __vllm_gateway_host: "{{ '[%s]' % __vllm_gateway_vars.bind if ':' in __vllm_gateway_vars.bind else __vllm_gateway_vars.bind }}"
      register: __vllm_gateway_answer
      until: __vllm_gateway_answer is succeeded
      retries: 3
      delay: 1

    - name: Run | Note that they are loaded
      ansible.builtin.command:
        cmd: "{{ __vllm_gateway_note_loaded }}"
      changed_when: true
