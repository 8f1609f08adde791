---
- name: Routers | Give them the names and the keys that the hosts have, or are about to
  ansible.builtin.include_role:
    name: modelops.vllm.vllm_gateway
    tasks_from: tell_routers
  when:
    - groups.vllm_router | default([]) | length > 0
    - __vllm_pivot_host.command | default('') in ['pivot', 'rollback', 'remove']
    # A refusal changes nothing, here either.
    - ansible_play_batch | map('extract', hostvars, ['__vllm_pivot', 'refused']) | select('defined') | select | list | length == 0
