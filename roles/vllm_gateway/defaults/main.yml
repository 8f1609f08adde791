---
# meta/argument_specs.yml explains these.
vllm_gateway_bind: "127.0.0.1"
vllm_gateway_port: 8000
vllm_gateway_router_port: 0
vllm_gateway_api_key: ""
vllm_gateway_api_keys: {}
vllm_gateway_allow_open: false
vllm_gateway_allow_plain: false
vllm_gateway_tls_certificate: ""
vllm_gateway_tls_key: ""
vllm_gateway_trust_file: "{{ lookup('ansible.builtin.env', 'PWD') | default('.', true) }}/gateways.pem"
vllm_gateway_extra_routes: []
vllm_gateway_timeout: 86400
