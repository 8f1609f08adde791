---
# Ansible keeps facts and registers until it exits, and one command can run several playbooks.
- name: Forget | Drop what an earlier playbook of this run has left  # noqa: var-naming[no-role-prefix]
  ansible.builtin.set_fact:
    # What the report says of a host that drops out without another word.
    vllm_pivot_state: {outcome: lost, serving: unknown, gates: {}, notes: []}
    vllm_service_result: {}
    __vllm_pivot_baseline: []
    __vllm_pivot_bench: {}
    __vllm_pivot_cache: {key: ""}
    __vllm_pivot_fit: {}
    __vllm_pivot_given_up: []
    __vllm_pivot_gpus: {}
    __vllm_pivot_is_refused: false
    __vllm_pivot_layouts: {}
    __vllm_pivot_resolved_notes: []
    __vllm_pivot_smoke: {}
    __vllm_pivot_smoke_again: {}
    __vllm_pivot_staged_gates: {}
    __vllm_pivot_start: {}
