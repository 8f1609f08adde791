---
# For a release that serves already, and for a trial. A switch runs its gates in its job on the host.
# A lost host does not end its play here. Its gate counts as failed.
- name: Gates | Run them
  ignore_unreachable: true
  vars:
    ansible_python_interpreter: "{{ __vllm_pivot_host.wants.python }}"
  module_defaults:
    modelops.vllm.vllm_smoke: "{{ __vllm_pivot_host.gated.smoke }}"
  block:
    - name: Gates | Smoke-test each replica
      modelops.vllm.vllm_smoke:
        url: "{{ __vllm_pivot_host.gated.urls[0] }}"
        replicas: "{{ __vllm_pivot_host.gated.urls[1:] }}"
      register: __vllm_pivot_smoke
      when: __vllm_pivot_host.gated.urls | length > 0 # a bisection may look for a fault that comes before this gate

    - name: Gates | Benchmark one replica
      modelops.vllm.vllm_bench:
        url: "{{ __vllm_pivot_host.gated.urls[0] }}"
      module_defaults:
        modelops.vllm.vllm_bench: "{{ item | default({}) }}"
      loop: "{{ __vllm_pivot_host.gated.bench }}"
      loop_control:
        label: "{{ item.input_len }} tokens in and {{ item.output_len }} out, for {{ item.concurrency | join(', ') }} users"
      register: __vllm_pivot_bench

    # Some corruption shows only after load. A first release is compared with itself before that load.
    - name: Gates | Smoke-test it again
      modelops.vllm.vllm_smoke:
        url: "{{ __vllm_pivot_host.gated.urls[0] }}"
        brief: true
        reference: "{{ __vllm_pivot_host.gated.smoke.reference | default(__vllm_pivot_smoke.reference | default(none)) or omit }}"
      register: __vllm_pivot_smoke_again
      when: __vllm_pivot_host.gated.again

- name: Gates | Run the quality gate
  ansible.builtin.import_tasks: quality.yml
