---
- name: Tell Prometheus about the fleet
  hosts: vllm
  become: true
  gather_facts: false
  roles:
    - role: modelops.vllm.vllm_monitoring
      vllm_monitoring_host: prometheus.example.com
      vllm_monitoring_dir: /etc/prometheus/vllm
