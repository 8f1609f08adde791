---
- name: Certificate | Refuse an empty inventory
  ansible.builtin.fail:
    msg: The inventory has no hosts. Give one with -i, or copy inventory/example to inventory/fleet.
  when: groups.all | length == 0

- name: Certificate | Refuse to make one that nothing would use
  ansible.builtin.fail:
    msg: Set vllm_gateway_tls_certificate in the inventory to a path on the hosts, such as /etc/modelops-vllm/tls.pem.
  when: __vllm_gateway_vars.tls_certificate | length == 0

- name: Certificate | Make one, unless the host has it
  modelops.vllm.vllm_certificate:
    certificate: "{{ __vllm_gateway_vars.tls_certificate }}"
    key_file: "{{ __vllm_gateway_vars.tls_key or omit }}"
    names:
      - "{{ inventory_hostname }}"
      - "{{ ansible_host | default('') }}"
      - "{{ __vllm_gateway_vars.bind }}"
      - "{{ lookup('modelops.vllm._variables', 'vllm_monitoring_address') }}"
  register: __vllm_gateway_certificate

- name: Certificate | Add it to the file that clients trust
  ansible.builtin.blockinfile:
    path: "{{ __vllm_gateway_vars.trust_file }}"
    marker: "# {mark} {{ inventory_hostname }}"
    block: "{{ __vllm_gateway_certificate.pem }}"
    create: true  # noqa: risky-file-permissions
  delegate_to: localhost
  vars:
    ansible_become: false
  throttle: 1
  when: __vllm_gateway_certificate.pem | length > 0
