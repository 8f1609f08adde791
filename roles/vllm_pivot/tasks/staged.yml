---
- name: Staged | Note whether there is anything to switch
  ansible.builtin.set_fact:
    vllm_pivot_state: "{{ vllm_pivot_state | combine({'outcome': 'unchanged' if vllm_service_result.up_to_date else 'staged'}) }}"
    __vllm_pivot_cache:
      key: "{{ [vllm_service_result.id, __vllm_pivot_cards] | string if __vllm_pivot_can_share else '' }}"
      host: "{{ inventory_hostname }}"
      # Ansible removes this folder when the run ends.
      file: "{{ lookup('ansible.builtin.config', 'DEFAULT_LOCAL_TMP') }}/{{ vllm_service_pivot.id }}.tar"
  vars:
    __vllm_pivot_cards: "{{ vllm_host_state.gpus | map(attribute='name') | unique }}"
    __vllm_pivot_can_share: >-
      {{ __vllm_pivot_vars.share_compile_cache and __vllm_pivot_cards | length > 0
         and not vllm_service_result.up_to_date and __vllm_pivot_place.group is none }}
