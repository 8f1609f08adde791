---
- name: Bisect round | Try the next build, if there is one
  ansible.builtin.include_tasks: bisect_build.yml
  when: __vllm_pivot_host.bisection.commit | length > 0
