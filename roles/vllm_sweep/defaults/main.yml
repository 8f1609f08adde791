---
# meta/argument_specs.yml explains these.
vllm_sweep_space: "{{ sweep | default('') }}"
vllm_sweep_target: ""
vllm_sweep_dir: "{{ lookup('ansible.builtin.env', 'PWD') | default('.', true) }}/sweep-results"
vllm_sweep_point_timeout: 7200
