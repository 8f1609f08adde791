---
ansible_user: ops  # any account that may use sudo
ansible_pipelining: true

# Weights need hundreds of GB for each model.
vllm_model_cache_dir: /srv/hub

# Serve on every interface. The pivot refuses to while the key is empty. Ansible Vault can hold it too.
vllm_gateway_bind: 0.0.0.0
vllm_gateway_api_key: "{{ lookup('ansible.builtin.env', 'VLLM_API_KEY') }}"
