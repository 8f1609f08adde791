---
# meta/argument_specs.yml explains these.
vllm_monitoring_host: localhost
vllm_monitoring_dir: "{{ lookup('ansible.builtin.env', 'PWD') | default('.', true) }}/prometheus"
vllm_monitoring_address: ""
