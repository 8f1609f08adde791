---
# The secrets go by their owner, since an account that the host already had may share its group with others.
- name: Configure | Store the key's hash
  ansible.builtin.copy:
    content: "{{ __vllm_gateway_vars.api_key | hash('sha256') }}\n"
    dest: "{{ __vllm_gateway_dir }}/key.sha256"
    owner: "{{ __vllm_gateway_user }}"
    mode: "0400"
  diff: false
  no_log: true
  when: __vllm_gateway_vars.api_key | length > 0

- name: Configure | Store the hashes of the teams' keys
  ansible.builtin.copy:
    content: "{{ __vllm_gateway_policy.hashes }}\n"
    dest: "{{ __vllm_gateway_dir }}/teams.map"
    owner: "{{ __vllm_gateway_user }}"
    mode: "0400"
  diff: false
  no_log: true
  when: __vllm_gateway_policy.teams | length > 0

- name: Configure | Copy the scripts that find a request's model and its conversation
  ansible.builtin.copy:
    src: "{{ item }}"
    dest: "{{ __vllm_gateway_dir }}/{{ item }}"
    mode: "0644"
  loop: [model.lua, sticky.lua]
  diff: false

- name: Configure | Copy the certificate where the gateway can read it
  ansible.builtin.copy:
    src: "{{ item.value }}"
    remote_src: true
    dest: "{{ __vllm_gateway_dir }}/{{ item.key }}"
    owner: "{{ __vllm_gateway_user }}"
    mode: "0400"
  loop: "{{ {'tls.pem': __vllm_gateway_vars.tls_certificate, 'tls.pem.key': __vllm_gateway_vars.tls_key} | dict2items | selectattr('value') }}"
  diff: false
  # On a bare host, check mode has not made the folder.
  when: not (ansible_check_mode and vllm_host_state.services.default.record.current is none)

- name: Configure | Write HAProxy's configuration
  ansible.builtin.template:
    src: haproxy.cfg.j2
    dest: "{{ __vllm_gateway_dir }}/haproxy.cfg"
    mode: "0644"
    validate: /usr/sbin/haproxy -c -f %s -f {{ __vllm_gateway_dir }}/servers.cfg
  register: __vllm_gateway_settings

- name: Configure | Write the gateway's unit
  ansible.builtin.template:
    src: vllm-gateway.service.j2
    dest: /etc/systemd/system/vllm-gateway.service
    mode: "0644"
  register: __vllm_gateway_unit
