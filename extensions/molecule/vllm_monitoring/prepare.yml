---
- name: Take the host to two replicas
  ansible.builtin.import_playbook: ../vllm_pivot/converge.yml

# The inventory knows nothing of this, so the role can learn it only from the host.
- name: Put them behind a key and TLS
  hosts: vllm
  become: true
  gather_facts: false
  pre_tasks:
    - name: Make a certificate
      ansible.builtin.command:
        cmd: >-
          openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=lab -addext subjectAltName=IP:{{ ansible_host }}
          -keyout /root/key.pem -out /root/cert.pem
        creates: /root/cert.pem
  roles:
    - role: modelops.vllm.vllm_host
    - role: modelops.vllm.vllm_gateway
      vllm_gateway_api_key: sk-lab
      vllm_gateway_tls_certificate: /root/cert.pem
      vllm_gateway_tls_key: /root/key.pem
