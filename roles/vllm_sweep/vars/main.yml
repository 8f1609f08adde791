---
__vllm_sweep_vars: "{{ lookup('modelops.vllm._variables', 'vllm_sweep') }}"

__vllm_sweep_arguments:
  space: "{{ __vllm_sweep_vars.space }}"
  model: "{{ model | default('', true) }}"
  target: "{{ __vllm_sweep_vars.target }}"

__vllm_sweep_host_vars: "{{ lookup('modelops.vllm._variables', 'vllm_host') }}"
__vllm_sweep_lease:
  MODELOPS_VLLM_PIVOT: "{{ vllm_service_pivot.id | default('') }}"

# Each host's __vllm_sweep_host is all that the controller knows of its part.
__vllm_sweep_hosts: "{{ dict(ansible_play_hosts_all | zip(ansible_play_hosts_all | map('extract', hostvars, '__vllm_sweep_host'))) }}"
__vllm_sweep_journaled: "{{ (__vllm_sweep_journal.content | b64decode | from_json).points if __vllm_sweep_journal.content is defined else [] }}"
__vllm_sweep_prompts: "{{ __vllm_sweep_view.journal | dirname }}/prompts/{{ __vllm_sweep_method.prompts | basename }}"
