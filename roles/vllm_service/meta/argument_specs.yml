---
argument_specs:
  main:
    short_description: Write a release's systemd units
    description: Installs the agent that switches, reverts and watches releases, and writes one unit a replica. The C(vllm_pivot) role starts them.
    options: &options
      vllm_service_release:
        description: The release to write units for, as the host's record holds one. Empty installs only the agent.
        type: dict
        default: {}
      vllm_service_address:
        description: The loopback address on which replicas listen.
        type: str
        default: "127.0.0.1"
      vllm_service_first_port:
        description: Replicas take the first free ports from here.
        type: int
        default: 18100
      vllm_service_gpus:
        description: The only GPUs to use, by index. Empty means all.
        type: list
        elements: int
        default: []
      vllm_service_side_by_side:
        description: Start beside the current release when enough GPUs are free, or when its GPUs have memory for both.
        type: bool
        default: true
      vllm_service_drain_timeout:
        description: Seconds that requests in flight get to finish.
        type: int
        default: 120
      vllm_service_gpu_release_timeout:
        description: Seconds to wait for GPU memory to be freed.
        type: int
        default: 120
      vllm_service_head_start_timeout:
        description: Seconds that a switch in place gives vLLM to import while the current release still serves. 0 stops that first.
        type: int
        default: 300
      vllm_service_start_timeout:
        description: Seconds for a whole start.
        type: int
        default: 3600
      vllm_service_stall_timeout:
        description: Seconds that a start may go without a new log line, a new process or more memory in use.
        type: int
        default: 600
      vllm_service_revert_after:
        description: Seconds without a sign of the controller after which a host undoes its switch and its lock expires.
        type: int
        default: 120
      vllm_service_reconnect_timeout:
        description: Seconds that the controller keeps trying a host that it lost in a switch.
        type: int
        default: 600
      vllm_service_hang_timeout:
        description: Seconds without work or an answer after which the watchdog restarts an engine.
        type: int
        default: 300
  settings:
    short_description: Only gather the settings of a switch
    options: *options
