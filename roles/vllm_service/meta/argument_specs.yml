---
# What is not text has the type raw, since Ansible would refuse an empty value. plugin_utils/_variables.py checks the types.
argument_specs:
  main:
    short_description: Write a release's systemd units
    description: Installs the agent that switches, reverts and watches releases, and writes one unit a replica. The C(vllm_pivot) role starts them.
    examples: |
      - name: Write a release's units without starting them
        hosts: vllm
        become: true
        gather_facts: false
        vars:
          repo: HuggingFaceTB/SmolLM2-135M-Instruct
          weights: "{{ vllm_model_weights_result.results[0] }}"
        roles:
          - role: modelops.vllm.vllm_host
          - role: modelops.vllm.vllm_engine
            vllm_engine_source: 0.35.0
          - role: modelops.vllm.vllm_model
            vllm_model_engine: "{{ vllm_engine_result.engine }}"
            vllm_model_snapshots:
              - {repo: "{{ repo }}", commit: main}
          - role: modelops.vllm.vllm_service
            vllm_service_release:
              name: small
              layout: tp1
              engine: "{{ vllm_engine_result.engine }}"
              snapshots:
                - {repo: "{{ repo }}", commit: "{{ weights.commit }}", path: "{{ weights.path }}"}
              serve: {served-model-name: small, max-model-len: 1024}
              env: {}
              user: "{{ vllm_host_user }}"
              home: "{{ vllm_host_dir }}/home/{{ vllm_engine_result.engine.id }}"
              address: "{{ vllm_service_address }}"
    options: &options
      vllm_service_release:
        description: The release to write units for, as the host's record holds one. Empty installs only the agent.
        type: raw
        default: {}
      vllm_service_address:
        description: The loopback address on which replicas listen.
        type: str
        default: "127.0.0.1"
      vllm_service_first_port:
        description: Replicas take the first free ports from here.
        type: raw
        default: 18100
      vllm_service_gpus:
        description: The only GPUs to use, by index. Empty means all.
        type: raw
        default: []
      vllm_service_side_by_side:
        description: Start beside the current release when enough GPUs are free, or when its GPUs have memory for both.
        type: raw
        default: true
      vllm_service_standby:
        description: The release that is replaced sleeps instead of stopping, so that a failed gate or a rollback only has to wake it.
        type: raw
        default: false
      vllm_service_renew_units:
        description: Replace units that come from an older template. The release is started in new ones, and goes through the gates.
        type: raw
        default: false
        version_added: 0.5.0
      vllm_service_drain_timeout:
        description: Seconds that requests in flight get to finish.
        type: raw
        default: 120
      vllm_service_gpu_release_timeout:
        description: Seconds to wait for GPU memory to be freed.
        type: raw
        default: 120
      vllm_service_head_start_timeout:
        description: Seconds that a switch in place gives vLLM to import while the current release still serves. With 0, it gets no head start.
        type: raw
        default: 300
      vllm_service_start_timeout:
        description: Seconds for a whole start.
        type: raw
        default: 3600
      vllm_service_stall_timeout:
        description: Seconds that a start may go without a new log line, a new process or more memory in use.
        type: raw
        default: 600
      vllm_service_revert_after:
        description: Seconds without a sign of the controller after which a host undoes its switch and its lock expires.
        type: raw
        default: 120
      vllm_service_reconnect_timeout:
        description: Seconds that the controller keeps trying a host that it lost in a switch.
        type: raw
        default: 600
      vllm_service_hang_timeout:
        description: Seconds without work or an answer after which the watchdog restarts an engine.
        type: raw
        default: 300
      vllm_service_take_over:
        description: Hand-written units, such as V(vllm.service), that the switch stops, a rollback starts again and the commit disables.
        type: raw
        default: []
        version_added: 0.2.0
      vllm_service_group:
        description: The inventory group whose hosts, this one among them, serve one replica. Its first host is the head.
        type: str
        default: ""
        version_added: 0.2.0
      vllm_service_node_interface:
        description: In a group, the network interface that carries the traffic between its hosts, which is not authenticated.
        type: str
        default: ""
        version_added: 0.2.0
      vllm_service_node_address:
        description: The host's IPv4 address on that interface, if it has several.
        type: str
        default: ""
        version_added: 0.2.0
      vllm_service_node_port:
        description: The head's port where a group's ranks meet. The next one is used too, on every node.
        type: raw
        default: 29501
        version_added: 0.2.0
  settings:
    short_description: Only gather the settings of a switch
    description: Checks them, and sets C(vllm_service_pivot) to the name under which this run locks the host.
    options: *options
