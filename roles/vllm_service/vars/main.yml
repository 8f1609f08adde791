---
# What a calling role gives comes last, out of reach of an empty extra variable.
__vllm_service_vars: "{{ lookup('modelops.vllm._variables', 'vllm_service') | combine(__vllm_service_given | default({})) }}"

__vllm_service_take_over: "{{ __vllm_service_vars.take_over | flatten | map('string') | map('split', ',') | flatten | map('trim') | select | list }}"
__vllm_service_unit_pattern: '[A-Za-z0-9][\w@:.-]*\.(service|scope)\Z'
