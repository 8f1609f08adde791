---
DOCUMENTATION:
  name: _scrape_targets
  short_description: List the fleet's replicas as targets for Prometheus
  version_added: 0.2.0
  description:
    - Private to the collection's playbooks and roles.
  positional: earlier, inventory
  options:
    _input:
      description:
        - For each host that was read, the C(current) release of its record, its C(gateway)'s settings as text,
          its C(ssh_address), and the C(address) that the operator gave, if any.
      type: dict
      required: true
    earlier:
      description: The text of the last file of targets.
      type: str
      default: ""
    inventory:
      description: The hosts that keep their earlier targets when they were not read.
      type: list
      elements: str

EXAMPLES: |
  - name: Show where a gateway on every interface is scraped
    ansible.builtin.debug:
      msg: "{{ ({'gpu1': findings} | modelops.vllm._scrape_targets)['vllm-targets.json'][0].targets }}"
    vars:
      findings: {current: "{{ host.record.current }}", gateway: "bind 0.0.0.0:8000", ssh_address: gpu1.example.com, address: ""}
    # => ["gpu1.example.com:8000"]

RETURN:
  _value:
    description: By a file's name, its entries in the format of C(file_sd_configs). One file has the replicas, and one the hosts.
    type: dict
