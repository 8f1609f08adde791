---
# What is not text has the type raw, since Ansible would refuse an empty value. plugin_utils/_variables.py checks the types.
argument_specs:
  main:
    short_description: Move hosts to another model, layout or engine
    description:
      - Stages a release while the old one serves. The task files C(switch) and C(report) follow, each in a play of its own.
      - Always end with C(report). It unlocks the hosts, and until then no host fails, whatever its gates said.
      - The example is for single hosts. For groups of hosts, import the playbook C(modelops.vllm.pivot).
      - The variables of the roles C(vllm_host), C(vllm_engine), C(vllm_model), C(vllm_service) and C(vllm_gateway) apply too.
    examples: |
      - name: Stage a model while the old one serves
        hosts: vllm
        become: true
        gather_facts: false
        roles:
          - role: modelops.vllm.vllm_pivot
            vllm_pivot_model: smollm2-135m
            vllm_pivot_layout: 2xtp1

      - name: Switch one host at a time
        hosts: vllm
        become: true
        gather_facts: false
        serial: 1
        tasks:
          - name: Start, gate and commit
            ansible.builtin.import_role:
              name: modelops.vllm.vllm_pivot
              tasks_from: switch

      - name: Unlock the hosts, and fail if any is in trouble
        hosts: vllm
        become: true
        gather_facts: false
        tasks:
          - name: Print the gate table
            ansible.builtin.import_role:
              name: modelops.vllm.vllm_pivot
              tasks_from: report
    options: &options
      vllm_pivot_model:
        description:
          - A catalog name, a profile's path on the controller, or a Hub id.
          - It can be empty if the engine, the revision, the layout, the speculation or extra options are given. Only those then change.
        type: str
      vllm_pivot_layout:
        description: Such as V(tp4), V(tp8-ep) or V(2xtp4). Empty keeps the one that was last given for this model, and V(auto) means the profile's.
        type: str
      vllm_pivot_speculative:
        description:
          - True applies the profile's C(speculative) section, and false turns speculation off.
          - Empty keeps what was last given for this model, and V(auto) leaves it to the profile's C(serve).
        type: raw
      vllm_pivot_engine:
        description: The build to move to. Empty takes the profile's, or keeps each host's. A new host gets that of the hosts of its kind.
        type: str
      vllm_pivot_revision:
        description: The model's revision. Empty keeps the commit that each host, or else the fleet, last served.
        type: str
      vllm_pivot_hardware:
        description: For the plan, hardware such as V(8x-b300) in place of the hosts. The default is C(hardware).
        type: str
      vllm_pivot_service:
        description:
          - The one service that the run is about. C(-e service=NAME) sets it too.
          - Empty means every service, or V(default) if a model is given with C(-e).
        type: str
        default: ""
        version_added: 0.5.0
      vllm_pivot_services:
        description:
          - The host's services by name. Each has a C(model), or C(state) V(absent).
          - It may have C(gpus), C(layout), C(speculative), C(engine), C(revision) and C(extra_serve).
          - Its C(serve), C(env), C(smoke), C(bench) and C(quality) lie over the host's.
        type: raw
        default: {}
        version_added: 0.5.0
      vllm_pivot_nodes:
        description: For a plan with O(vllm_pivot_hardware), how many such hosts serve one replica.
        type: raw
        default: 1
        version_added: 0.2.0
      vllm_pivot_default_engine:
        description: The build for a host that has none, when no host of its kind serves.
        type: str
        default: nightly
      vllm_pivot_catalogs:
        description: Folders of your own profiles on the controller.
        type: raw
        default: []
      vllm_pivot_serve:
        description: Serve options over the profile's, for the inventory.
        type: raw
        default: {}
      vllm_pivot_extra_serve:
        description: Serve options over those, for the command line.
        type: raw
        default: {}
      vllm_pivot_env:
        description: Variables for vLLM over the profile's.
        type: raw
        default: {}
      vllm_pivot_smoke:
        description: Settings of the smoke gate over the profile's.
        type: raw
        default: {}
      vllm_pivot_bench:
        description: Settings of the bench gate over the profile's.
        type: raw
        default: {}
      vllm_pivot_quality:
        description: Settings of the quality gate over the profile's. A dataset's path counts from the current folder.
        type: raw
        default: {}
      vllm_pivot_waive:
        description: Checks of the fit, gpus and model gates, and a group's V(listeners), by name, whose failure is only a warning.
        type: raw
        default: []
      vllm_pivot_batches:
        description: How many hosts switch together, as counts or percentages. The last one repeats.
        type: raw
        default: [1, 2, 4, 8]
      vllm_pivot_max_hosts:
        description: Switch only this many hosts, the first that need it, and leave the others staged. Empty means all.
        type: raw
        default: ""
        version_added: 0.2.0
      vllm_pivot_max_unavailable:
        description: How many of a service's hosts may be out at once, as a count or a percentage. Empty allows all but one.
        type: raw
        default: ""
      vllm_pivot_strict:
        description:
          - A status, and a pivot in check mode, fail on any difference between what is desired, recorded and observed.
          - Without it, a status fails only if a service does not answer or has a port open to the network.
        type: raw
        default: false
        version_added: 0.5.0
      vllm_pivot_take_back:
        description: When a rollout stops, also return the hosts that had switched.
        type: raw
        default: false
      vllm_pivot_before_switch:
        description: The absolute path of a task file to run before each host's switch.
        type: str
        default: ""
      vllm_pivot_after_switch:
        description: The same for afterwards, when the host serves again.
        type: str
        default: ""
      vllm_pivot_share_compile_cache:
        description: Hand the first host's compile caches to later hosts with the same cards and release.
        type: raw
        default: true
      vllm_pivot_rollback_to:
        description: For rollback, a release's id or a model's name. Empty means the previous release.
        type: str
        default: ""
      vllm_pivot_prune_keep:
        description:
          - How many earlier releases the prune playbook keeps the engines and weights of. At least 1, and empty means 1.
          - Those of the last different model are kept as well.
        type: raw
        default: 1
      vllm_pivot_uninstall_weights:
        description: The uninstall playbook also deletes the weights that the collection fetched.
        type: raw
        default: false
        version_added: 0.5.0
      vllm_pivot_export_file:
        description: The path on the controller that the export playbook writes to. Empty means C(MODEL-RELEASE.yml) in the current folder.
        type: str
        default: ""
        version_added: 0.5.0
      vllm_pivot_notify_url:
        description: A webhook to which the controller posts each run's outcome as JSON. Treat its address as a secret.
        type: str
        no_log: true
        default: ""
        version_added: 0.5.0
      vllm_pivot_bisect_gate:
        description: The gate by which a bisection judges. Empty takes the first one that the bad commit fails.
        type: str
        default: ""
        version_added: 0.5.0
      vllm_pivot_bisect_commits:
        description: A file on the controller that lists a bisection's commits, one a line. Empty asks O(vllm_pivot_bisect_api).
        type: str
        default: ""
        version_added: 0.5.0
      vllm_pivot_bisect_api:
        description: The repository in GitHub's API that lists a bisection's commits. The host asks it.
        type: str
        default: https://api.github.com/repos/vllm-project/vllm
        version_added: 0.5.0
      vllm_pivot_bisect_file:
        description: Where a bisection's report goes on the controller. Empty means C(bisect-COMMIT.md) in the current folder.
        type: str
        default: ""
        version_added: 0.5.0
      vllm_pivot_reason:
        description: Why this run is made, in up to 500 characters. Each host that it changes keeps that in its history.
        type: str
        default: ""
        version_added: 0.5.0
      vllm_pivot_logs_of:
        description:
          - Whose journal the logs playbook shows. V(service) is the release that serves, and V(failed) the last candidate that failed.
          - V(auto) is that candidate as long as nothing has passed since, and otherwise the service.
        type: str
        default: auto
        version_added: 0.5.0
      vllm_pivot_lines:
        description: How many lines the logs playbook shows of each host, and how many entries the history playbook does. Up to 10,000.
        type: raw
        default: 50
        version_added: 0.5.0
      vllm_pivot_report_file:
        description: A path on the controller for the report as JSON.
        type: str
        default: ""
      vllm_pivot_workflow:
        description:
          - This run is one job of a workflow, such as AWX's.
          - The plan then publishes O(vllm_pivot_resolved), a stage or a pivot keeps to it, and a rollback undoes only what the workflow switched.
        type: raw
        default: false
        version_added: 0.2.0
      vllm_pivot_resolved:
        description: In a workflow, the plan's artifact, with each host's engine and commits.
        type: raw
        default: {}
        version_added: 0.2.0
      vllm_pivot_staged:
        description: In a workflow, the artifact of the first job that staged, with each host's release before and after.
        type: raw
        default: {}
        version_added: 0.2.0
  plan:
    short_description: Show which layouts fit
    description: Changes nothing, and prints its own report.
    options: *options
  prepare_rollback:
    short_description: Choose and stage the release to roll back to
    description: Takes the place of C(main), and downloads nothing. C(switch) and C(report) follow.
    options: *options
  status:
    short_description: Read what each host serves
    description: Changes nothing. C(report) prints it.
    options: *options
  verify:
    short_description: Run the gates against what is live
    description: Adds their load, and each host notes its outcome. C(report) follows, and fails the hosts that did not pass.
    options: *options
  evaluate:
    short_description: Measure the accuracy of what is live
    description: Adds the questions' load, and each host keeps the answers. C(report) follows.
    options: *options
  bisect:
    short_description: Find the first vLLM commit that fails a gate
    description: It takes the variables C(good) and C(bad), and one host, which is out of service meanwhile. C(report) follows.
    options: *options
  remove:
    short_description: Remove the collection's services
    description: Engines, weights and records stay. C(report) follows.
    options: *options
  prune:
    short_description: Free the engines and snapshots of old releases
    description:
      - It first asks every host of the group C(vllm), or else of the inventory, what it needs of shared storage.
      - In check mode it only lists them. C(report) follows.
    options: *options
  export:
    short_description: Write the release that the hosts serve as a profile
    description: Changes nothing on the hosts. C(report) follows.
    options: *options
  uninstall:
    short_description: Take away all that the collection created
    description: Weights and the distribution's packages stay. In check mode it only lists what would go. C(report) follows.
    options: *options
