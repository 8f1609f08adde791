---
- name: Settings | Check them, and name this run
  ansible.builtin.set_fact:
    vllm_service_pivot:
      id: "{{ (now().isoformat() ~ (2 ** 60) | random ~ __vllm_service_vars) | hash('sha256') }}"
      owner: "{{ 'AWX job ' ~ awx_job_id if awx_job_id is defined else 'a playbook' }} started at {{ now(utc=true, fmt='%F %T') }} UTC"
