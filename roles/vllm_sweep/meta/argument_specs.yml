---
# What is not text has the type raw, since Ansible would refuse an empty value. plugin_utils/_variables.py checks the types.
argument_specs:
  main:
    short_description: Stage a sweep of a model's layouts
    description:
      - Installs the engine and the weights, and shares the layouts that fit among the hosts. C(measure) and C(report) follow, each in a play of its own.
      - It refuses to leave no host serving, unless C(--limit) or the play names the hosts.
      - The variables of the C(vllm_pivot) role and the roles that it calls apply too.
    examples: |
      # Run this with --limit and the hosts that may leave service.
      - name: Stage a sweep while the hosts still serve
        hosts: vllm
        become: true
        gather_facts: false
        vars: &sweep
          vllm_sweep_space: {model: smollm2-135m, layouts: tp1, speculative: [false, true], lengths: 64/32, concurrency: 1-2, rounds: 1}
          vllm_sweep_target: 10
        roles:
          - role: modelops.vllm.vllm_sweep

      - name: Measure, out of service
        hosts: vllm
        become: true
        gather_facts: false
        strategy: ansible.builtin.host_pinned
        vars: *sweep
        tasks:
          - name: Measure each layout, and put the release back
            ansible.builtin.import_role:
              name: modelops.vllm.vllm_sweep
              tasks_from: measure

      - name: Write the results
        hosts: vllm
        become: true
        gather_facts: false
        vars: *sweep
        tasks:
          - name: Write them, and unlock the hosts
            ansible.builtin.import_role:
              name: modelops.vllm.vllm_sweep
              tasks_from: report
    options: &options
      vllm_sweep_space:
        description: The search space, as a file on the controller, an example's name or a mapping. The default is C(sweep).
        type: raw
      vllm_sweep_target:
        description: The tokens a second that a user must get. With it, the report names the best layout.
        type: raw
        default: ""
      vllm_sweep_dir:
        description: The folder on the controller in which each run gets one of its own. The default is C(sweep-results) where you run it.
        type: path
      vllm_sweep_point_timeout:
        description: Seconds for one point.
        type: raw
        default: 7200
  measure:
    short_description: Take the host out of service, measure its layouts and put its release back
    description: A layout that fails is recorded with its diagnosis, and the next one starts.
    options: *options
  report:
    short_description: Write the results
    description: Also unlocks the hosts, and fails if no point was measured or a release could not be put back.
    options: *options
