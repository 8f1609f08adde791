---
__vllm_gateway_vars: "{{ lookup('modelops.vllm._variables', 'vllm_gateway') }}"
__vllm_gateway_policy: "{{ lookup('modelops.vllm._gateway', __vllm_gateway_vars) }}"

__vllm_gateway_dir: /etc/modelops-vllm/gateway
__vllm_gateway_user: vllm-gateway
__vllm_gateway_files: -f {{ __vllm_gateway_dir }}/haproxy.cfg -f {{ __vllm_gateway_dir }}/servers.cfg

# A copy of the settings that the running gateway has accepted.
__vllm_gateway_loaded: /run/modelops-vllm-gateway
__vllm_gateway_note_loaded: /usr/bin/cp --archive --no-target-directory {{ __vllm_gateway_dir }} {{ __vllm_gateway_loaded }}
__vllm_gateway_unit_is:
  name: vllm-gateway
  title: Gateway to vLLM
  extra: ExecStartPost=+{{ __vllm_gateway_note_loaded }}
