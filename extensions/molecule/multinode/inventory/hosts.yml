---
vllm:
  children:
    trio:
      hosts:
        lab71:
        lab72:
        lab73:
      vars:
        vllm_service_group: trio
        model: smollm2-135m
        layout: tp3
        lab_threads: 1
