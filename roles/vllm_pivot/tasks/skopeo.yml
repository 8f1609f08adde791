---
- name: Skopeo | Install it on the host that plans for the fleet
  block:
    - name: Skopeo | Install the distribution's package
      ansible.builtin.include_role:
        name: modelops.vllm.vllm_host
        tasks_from: packages
      vars:
        __vllm_host_install: [skopeo]
        __vllm_host_family: "{{ (__vllm_pivot_host.seen | from_json).system.family }}"
      when: "'skopeo' in (__vllm_pivot_host.seen | from_json).missing_packages | default([])"
  rescue:
    - name: Skopeo | Note the refusal
      modelops.vllm.vllm_rollout:
        step: refused
        failure: "{{ __vllm_pivot_failure }}"
      register: __vllm_pivot
