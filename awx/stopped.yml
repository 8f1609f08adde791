---
# AWX calls a workflow successful when each failure had a failure path. This last job keeps an undone rollout red.
- name: End a rollout that was undone
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Fail the workflow
      ansible.builtin.fail:
        msg: |-
          The rollout stopped. The job that failed, or the approval that was denied, says why. After the rollback:
          {{ vllm_pivot_table | default('(no table was handed on)') }}
