---
- name: Preflight | Check the gateway's address
  ansible.builtin.assert:
    that:
      - __vllm_gateway_vars.bind is match('(\d{1,3}(\.\d{1,3}){3}|[0-9a-fA-F]*:[0-9a-fA-F:.]+)\Z')
      - 0 < __vllm_gateway_vars.port < 65536
    fail_msg: vllm_gateway_bind must be an IP address, such as 0.0.0.0, and vllm_gateway_port from 1 to 65535.
    quiet: true

- name: Preflight | Refuse an open gateway
  ansible.builtin.fail:
    msg: >-
      The gateway would give inference to anyone who can reach {{ __vllm_gateway_vars.bind }}.
      Set vllm_gateway_api_key, or vllm_gateway_allow_open=true if that is what you want.
  when: not (__vllm_gateway_is_loopback or __vllm_gateway_vars.api_key | length > 0 or __vllm_gateway_vars.allow_open)
