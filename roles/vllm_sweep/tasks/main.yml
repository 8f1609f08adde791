---
- name: Check everything before any host changes
  module_defaults:
    modelops.vllm.vllm_sweep: "{{ __vllm_sweep_arguments }}"
  any_errors_fatal: true
  block:
    - name: Check the search space  # noqa: run-once[task]
      modelops.vllm.vllm_sweep:
        step: check
      run_once: true
      register: __vllm_sweep_method

    - name: Check the model and the hosts
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: preflight
      vars:
        __vllm_pivot_given:
          model: "{{ __vllm_sweep_method.model }}"
          speculative: "{{ __vllm_sweep_method.speculates }}"

    - name: Refuse a host that is part of a larger replica
      ansible.builtin.fail:
        msg: A sweep measures single hosts, and this one serves in a group or is declared to. Leave the group out with --limit.
      when: __vllm_pivot_place.group is not none or __vllm_pivot_current.release.group is defined

- name: Stage the sweep
  any_errors_fatal: true
  environment: "{{ __vllm_pivot_lease }}"
  module_defaults:
    modelops.vllm.vllm_sweep: "{{ __vllm_sweep_arguments }}"
  block:
    - name: Lock the host and install the engine
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: provide

    - name: Share out the layouts that fit
      ansible.builtin.import_tasks: schedule.yml

    - name: Bring what this host's layouts need
      ansible.builtin.import_tasks: stage.yml
      when: __vllm_sweep_todo | length > 0

  rescue:
    - name: Unlock the host
      ansible.builtin.import_role:
        name: modelops.vllm.vllm_pivot
        tasks_from: unlock

    - name: Stop before any host leaves service
      ansible.builtin.fail:
        msg: The sweep could not be staged, and no host left service. The failed task above says why.
