---
# The survey still says `nightly` here, since a workflow's variables beat its artifacts.
- name: Workflow hold | Take the plan's engine and commits
  ansible.builtin.set_fact:
    __vllm_pivot_wanted: "{{ __vllm_pivot_wanted | combine({'request': __vllm_pivot_held}) }}"
  vars:
    __vllm_pivot_held: >-
      {{ __vllm_pivot_wanted.request | modelops.vllm._workflow_as_resolved(__vllm_pivot_wishes, __vllm_pivot_vars.resolved, inventory_hostname) }}
