---
ansible_user: ops  # any account that may use sudo
ansible_pipelining: true

# Weights need hundreds of GB for each model.
vllm_model_cache_dir: /srv/hub

# Serve on every interface. The pivot refuses to without TLS and a key that nobody can guess. Ansible Vault can hold the key too.
vllm_gateway_bind: 0.0.0.0
vllm_gateway_api_key: "{{ lookup('ansible.builtin.env', 'VLLM_API_KEY') }}"
# A file on each host, with the certificate and its key. playbooks/certificate.yml makes it, unless you have put your own there.
vllm_gateway_tls_certificate: /etc/modelops-vllm/tls.pem
