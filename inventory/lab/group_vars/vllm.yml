---
# Lab hosts share the machine's network. Host labN keeps to 127.77.0.N.
ansible_host: 127.77.0.{{ inventory_hostname[3:] }}
ansible_port: 2222
ansible_user: ops
ansible_ssh_private_key_file: "{{ (inventory_dir ~ '/group_vars') | realpath }}/../../../.lab/id_ed25519"
ansible_ssh_common_args: -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o IdentitiesOnly=yes -o LogLevel=ERROR
ansible_python_interpreter: /usr/bin/python3
ansible_pipelining: true

vllm_service_address: "{{ ansible_host }}"
vllm_service_node_interface: lo
vllm_service_node_address: "{{ ansible_host }}"
vllm_gateway_bind: "{{ ansible_host }}"
vllm_gateway_port: 8077

# The hosts download as the machine does.
lab_passed_on:
  - HF_ENDPOINT
  - HF_HUB_DISABLE_XET
  - HF_HUB_DOWNLOAD_TIMEOUT
  - HF_HUB_ETAG_TIMEOUT
  - PIP_INDEX_URL
  - UV_DEFAULT_INDEX
  - http_proxy
  - https_proxy
  - no_proxy
lab_certificates:
  PIP_CERT: /etc/ssl/certs/ca-certificates.crt
  SSL_CERT_FILE: /etc/ssl/certs/ca-certificates.crt
vllm_host_environment: >-
  {{ dict(lab_passed_on | zip(query('ansible.builtin.env', *lab_passed_on)) | selectattr(1)) | combine(lab_certificates) }}
vllm_engine_cache_dir: /var/cache/uv

# vLLM on two CPU cores. lab/wheels.py says what this wheel is.
vllm_host_require_gpus: false
vllm_pivot_default_engine: /srv/wheels/vllm-0.32.0+labcpu-py3-none-linux_x86_64.whl
vllm_pivot_serve:
  enforce-eager: true
  dtype: float32
vllm_pivot_env:
  VLLM_CPU_KVCACHE_SPACE: 1
  VLLM_CPU_OMP_THREADS_BIND: nobind
  OMP_NUM_THREADS: "{{ lab_threads | default(none) }}"
  TORCH_COMPILE_DISABLE: 1  # or the first request for log-probabilities spends 15 s compiling
vllm_pivot_bench:
  concurrency: [1, 4]
  input_len: 32
  output_len: 16
  rounds: 1
  # The lab's hosts and the controller share a few cores, so its speeds vary too much to judge.
  budget: 300
  on_regression: ignore
