---
argument_specs:
  main:
    short_description: Tell Prometheus about the fleet
    version_added: 0.2.0
    description:
      - Writes C(vllm-targets.json), with one target for each replica in the hosts' records, and C(vllm-alerts.yml).
      - Alert rules that were edited, and targets that were added by hand, stay as they are.
      - It changes nothing on those hosts, and needs no other role. A host of the inventory that was not read keeps its targets.
    examples: |
      - name: Tell Prometheus about the fleet
        hosts: vllm
        become: true
        gather_facts: false
        roles:
          - role: modelops.vllm.vllm_monitoring
            vllm_monitoring_host: prometheus.example.com
            vllm_monitoring_dir: /etc/prometheus/vllm
    options:
      vllm_monitoring_host:
        description: The host that gets the files. Any but V(localhost), the controller, is written to as root.
        type: str
        default: localhost
      vllm_monitoring_dir:
        description: Their folder. The default is C(prometheus) where you run it.
        type: path
      vllm_monitoring_address:
        description:
          - The name or address by which Prometheus reaches this host, such as the name on its certificate.
          - Empty means the address that its gateway is bound to, or C(ansible_host) if that is every interface.
        type: str
        default: ""
