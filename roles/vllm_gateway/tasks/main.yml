---
- name: Check the settings
  ansible.builtin.import_tasks: preflight.yml

# A pivot that holds the host's lock has done that before its downloads.
- name: See that the gateway stays protected
  ansible.builtin.include_tasks: survey.yml
  when: not __vllm_gateway_is_surveyed | default(false)

- name: Install HAProxy, and create its account
  ansible.builtin.import_tasks: provide.yml

- name: Apply the settings
  block:
    - name: Configure the gateway
      ansible.builtin.import_tasks: configure.yml

    - name: Run the gateway
      ansible.builtin.include_tasks: run.yml
      when: not (ansible_check_mode and __vllm_gateway_unit is changed) and not __vllm_gateway_awaits_port | default(false)

    # A hand-written unit may hold its port, so the switch starts it.
    - name: Only show systemd its unit
      ansible.builtin.systemd_service:
        daemon_reload: true
      when: __vllm_gateway_awaits_port | default(false) and __vllm_gateway_unit is changed

  rescue:
    # Left on disk, settings that do not work would take the gateway down at its next start.
    - name: Put back the settings that worked
      ansible.builtin.command:
        cmd: find {{ __vllm_gateway_loaded }} -type f -not -name servers.cfg -not -name names.map -exec cp --archive -t {{ __vllm_gateway_dir }} {} +
        removes: "{{ __vllm_gateway_loaded }}"
      when: not ansible_check_mode

    - name: Refuse the new settings
      ansible.builtin.fail:
        msg: >-
          The gateway did not take its settings. Check that {{ __vllm_gateway_vars.bind }}:{{ __vllm_gateway_vars.port }} is free on this host
          and that any certificate is sound. The failed task above and `journalctl -u vllm-gateway` say more.
