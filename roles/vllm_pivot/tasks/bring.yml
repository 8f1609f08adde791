---
- name: Bring | Check that the model fits the cards
  ansible.builtin.import_tasks: fit.yml
  when: vllm_host_state.gpus | length > 0

- name: Bring | Lock the host and install the engine
  ansible.builtin.import_tasks: provide.yml

- name: Bring | Fetch the model and put the release together
  ansible.builtin.import_tasks: assemble.yml
