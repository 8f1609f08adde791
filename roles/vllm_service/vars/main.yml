---
# A list, also when -e or a survey gives a string.
__vllm_service_take_over: "{{ [vllm_service_take_over] | flatten | map('string') | map('split', ',') | flatten | map('trim') | select | list }}"
__vllm_service_unit_pattern: '[A-Za-z0-9][\w@:.-]*\.(service|scope)\Z'
