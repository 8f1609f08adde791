---
# meta/argument_specs.yml explains these.
vllm_service_release: {}
vllm_service_address: "127.0.0.1"
vllm_service_first_port: 18100
vllm_service_gpus: []
vllm_service_side_by_side: true
vllm_service_standby: false
vllm_service_renew_units: false
vllm_service_drain_timeout: 120
vllm_service_gpu_release_timeout: 120
vllm_service_head_start_timeout: 300
vllm_service_start_timeout: 3600
vllm_service_stall_timeout: 600
vllm_service_revert_after: 120
vllm_service_reconnect_timeout: 600
vllm_service_hang_timeout: 300
vllm_service_take_over: []
vllm_service_group: ""
vllm_service_node_interface: ""
vllm_service_node_address: ""
vllm_service_node_port: 29501
