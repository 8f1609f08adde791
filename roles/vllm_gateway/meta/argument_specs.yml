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
            vllm_gateway_allow_plain: true  # only on a network that you trust; otherwise set vllm_gateway_tls_certificate
    options: &options
      vllm_gateway_bind:
        description: The IP address that clients reach. V(0.0.0.0) is every interface.
        type: str
        default: "127.0.0.1"
      vllm_gateway_port:
        description: The port that clients reach.
        type: raw
        default: 8000
      vllm_gateway_router_port:
        description: A router's port, if it is not C(vllm_gateway_port). A router on a host that also serves needs one.
        type: raw
        default: 0
      vllm_gateway_api_key:
        description:
          - Required of clients on every route but /health and /metrics. Hosts store only its hash.
          - On an address other than loopback, one that could be guessed is refused.
        type: str
        no_log: true
        default: ""
      vllm_gateway_api_keys:
        description:
          - A key for each team, by the team's name. Hosts store only the hashes.
          - In place of a key, a team may have a mapping with C(key), C(services) and C(requests_per_minute).
        type: raw
        no_log: true
        default: {}
        version_added: 0.5.0
      vllm_gateway_allow_open:
        description: True allows an address other than loopback without a key. Only as an extra variable does it let a gateway that has a key lose it.
        type: raw
        default: false
      vllm_gateway_allow_plain:
        description: True lets a key cross a network without TLS. Only as an extra variable does it let a gateway that has TLS lose it.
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
      vllm_gateway_trust_file:
        description: The file on the controller in which C(certificate) gathers the certificates. The default is C(gateways.pem) where you run it.
        type: path
        version_added: 0.5.0
      vllm_gateway_extra_routes:
        description: Routes to pass on besides those for inference, such as V(/version) or V(POST /start_profile). They need the key too.
        type: raw
        default: []
        version_added: 0.5.0
      vllm_gateway_timeout:
        description: Seconds that a request may stay silent, as an unstreamed generation does until it ends.
        type: raw
        default: 86400
  preflight:
    short_description: Only check the settings
    description: Refuses a bad address or route, and an address that others reach without a sound key and TLS. It does not connect to the host.
    options: *options
  certificate:
    short_description: Only make a self-signed certificate
    version_added: 0.5.0
    description: Makes O(vllm_gateway_tls_certificate) on a host that lacks it, and adds it to O(vllm_gateway_trust_file). It needs no other role.
    options: *options
  router:
    short_description: Put one endpoint for the fleet on a host of the group C(vllm_router)
    description: It takes the gateway's variables. Keys and routes that are not set for it are those of the hosts.
    options: *options
