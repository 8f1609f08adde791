---
vllm:
  hosts:
    lab31:
      vllm_sweep_dir: "{{ inventory_dir }}/../../../../build/vllm_sweep"
