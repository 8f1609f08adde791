---
- name: Quality | Measure its accuracy
  modelops.vllm.vllm_quality:
    settings: "{{ item.settings }}"
    url: "{{ __vllm_pivot_host.gated.urls[0] }}"
    model: "{{ item.model }}"
    release_id: "{{ item.release_id }}"
    earlier: "{{ item.earlier }}"
    served: "{{ item.served }}"
    host_dir: "{{ item.host_dir }}"
    user: "{{ item.user }}"
  loop: "{{ __vllm_pivot_host.gated.quality | default([]) }}"
  loop_control:
    label: "{{ item.release_id }}"
  register: __vllm_pivot_quality
  ignore_unreachable: true
  vars:
    ansible_python_interpreter: "{{ __vllm_pivot_host.wants.python }}"
