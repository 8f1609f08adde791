---
- name: Survey | Read what protects the gateway now
  ansible.builtin.import_role:
    name: modelops.vllm.vllm_host
    tasks_from: survey

- name: Survey | See that it stays so
  ansible.builtin.import_tasks: protection.yml
