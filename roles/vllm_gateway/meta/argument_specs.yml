---
# What is not text has the type raw, since Ansible would refuse an empty value. plugin_utils/_variables.py checks the types.
argument_specs:
  main:
    short_description: Put HAProxy in front of vLLM
    description: Runs the distribution's HAProxy as C(vllm-gateway.service), apart from any other HAProxy on the host. It comes after C(vllm_service).
    examples: |
      - name: Open the gateway, or change its key, without a pivot
        hosts: vllm
        become: true
        gather_facts: false
        roles:
          - role: modelops.vllm.vllm_host
          - role: modelops.vllm.vllm_service
          - role: modelops.vllm.vllm_gateway
            vllm_gateway_bind: 0.0.0.0
            vllm_gateway_api_key: "{{ lookup('ansible.builtin.env', 'VLLM_API_KEY') }}"
    options: &options
      vllm_gateway_bind:
        description: The IP address that clients reach. V(0.0.0.0) is every interface.
        type: str
        default: "127.0.0.1"
      vllm_gateway_port:
        description: The port that clients reach.
        type: raw
        default: 8000
      vllm_gateway_api_key:
        description: Required of clients on every route but /health and /metrics. Hosts store only its hash.
        type: str
        no_log: true
        default: ""
      vllm_gateway_allow_open:
        description: True allows an address other than loopback without a key, and lets a gateway that has a key lose it.
        type: raw
        default: false
      vllm_gateway_allow_plain:
        description: True lets a gateway that has TLS lose it.
        type: raw
        default: false
        version_added: 0.5.0
      vllm_gateway_tls_certificate:
        description: The path on the host of a PEM certificate chain, which may also hold the key.
        type: str
        default: ""
      vllm_gateway_tls_key:
        description: The path on the host of the key, if it is a file of its own.
        type: str
        default: ""
      vllm_gateway_timeout:
        description: Seconds that a request may stay silent, as an unstreamed generation does until it ends.
        type: raw
        default: 86400
  preflight:
    short_description: Only check the settings
    description: Refuses a bad address, and one that would be open to others without a key. It does not connect to the host.
    options: *options
