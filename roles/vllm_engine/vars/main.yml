---
# What a calling role gives comes last, out of reach of an empty extra variable.
__vllm_engine_vars: "{{ lookup('modelops.vllm._variables', 'vllm_engine') | combine(__vllm_engine_given | default({})) }}"
__vllm_engine_host: "{{ lookup('modelops.vllm._variables', 'vllm_host') }}"

# Ubuntu 22.04's Python is too old for vLLM, so uv fetches one.
__vllm_engine_python: "{{ '3.12' if vllm_host_state.system.version == '22.04' else vllm_host_state.system.python }}"
__vllm_engine_driver: "{{ vllm_host_state.gpus[0].driver | default('none') }}"
# A leader that failed has none. That stops the rollout, and the next run brings this host into line.
__vllm_engine_lock: "{{ __vllm_engine_vars.lock | default(none) or hostvars[__vllm_engine_vars.leader].vllm_engine_resolved.lock | default(none) }}"
__vllm_engine_serving: "{{ vllm_host_state.services.values() | map(attribute='record.current') | select | map(attribute='release.engine.path') }}"
__vllm_engine_lacks: "{{ vllm_host_state.system.for_images | select('in', vllm_host_state.missing_packages) }}"
