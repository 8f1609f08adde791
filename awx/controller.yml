---
# The collection's objects in AWX. playbooks/awx.yml applies them, and docs/awx.md explains them.

# Your site. Give these with -e.
vllm_awx_scm_url: ""
vllm_awx_inventory: ""
vllm_awx_image: ""
vllm_awx_credentials: []
vllm_awx_organization: Default
vllm_awx_scm_branch: ""
vllm_awx_scm_credential: ""
vllm_awx_nightly: false
vllm_awx_nightly_rule: DTSTART:20260101T050000Z RRULE:FREQ=DAILY;INTERVAL=1

controller_credential_types:
  - name: Hugging Face token
    description: Lets modelops.vllm fetch gated and private models.
    kind: cloud
    inputs:
      fields:
        - {id: token, label: Token, type: string, secret: true, help_text: Read access is enough.}
      required: [token]
    injectors:
      extra_vars:
        vllm_model_token: !unsafe "{{ token }}"

  - name: vLLM API key
    description: The key that clients of the modelops.vllm gateway must send.
    kind: cloud
    inputs:
      fields:
        - {id: api_key, label: API key, type: string, secret: true, help_text: Hosts store only its hash.}
      required: [api_key]
    injectors:
      extra_vars:
        vllm_gateway_api_key: !unsafe "{{ api_key }}"

  - name: vLLM webhook
    description: The address to which modelops.vllm posts each run's outcome.
    kind: cloud
    inputs:
      fields:
        - {id: url, label: Address, type: string, secret: true, help_text: Such as a Slack incoming webhook.}
      required: [url]
    injectors:
      extra_vars:
        vllm_pivot_notify_url: !unsafe "{{ url }}"

controller_execution_environments:
  - name: modelops.vllm
    description: Built from awx/execution-environment.yml.
    image: "{{ vllm_awx_image }}"
    pull: missing

controller_projects:
  - name: modelops.vllm
    description: The collection's repository. Its playbooks run without an install.
    organization: "{{ vllm_awx_organization }}"
    scm_type: git
    scm_url: "{{ vllm_awx_scm_url }}"
    scm_branch: "{{ vllm_awx_scm_branch }}"
    credential: "{{ vllm_awx_scm_credential }}"
    # Or each job of a workflow could run another commit.
    scm_update_on_launch: false

# The parts that the templates below share.
__vllm_awx_questions:
  - &model
    variable: model
    question_name: Model
    question_description: A profile of the catalog. Empty keeps each host's model, and changes only what the other answers name.
    type: multiplechoice
    required: false
    choices:
      - ""
      - deepseek-v3.2
      - deepseek-v4-flash
      - deepseek-v4-pro
      - glm-5
      - glm-5-nvfp4
      - glm-5.1
      - glm-5.2
      - glm-5.2-nvfp4
      - glm-5.3
      - glm-5.3-flash
      - glm-5.3-nvfp4
      - gpt-oss-120b
      - gpt-oss-20b
      - kimi-k2.5
      - kimi-k2.5-nvfp4
      - kimi-k2.6
      - kimi-k2.6-nvfp4
      - kimi-k2.7-code
      - kimi-k3
      - minimax-m2.5
      - minimax-m2.7
      - minimax-m2.7-nvfp4
      - minimax-m3
      - minimax-m3-nvfp4
      - qwen3.5-397b-nvfp4
      - qwen3.6-35b-a3b
      - qwen3.8-27b
      - smollm2-135m
      - smollm2-360m
  - &service
    variable: service
    question_name: Service
    question_description: For hosts with several. Empty means every one, or only default if other answers describe a release.
    type: text
    required: false
  - &layout
    variable: layout
    question_name: Layout
    question_description: Such as tp4, tp8-ep or 2xtp4. Empty keeps the one last given for this model, and auto takes the profile's.
    type: text
    required: false
  - &speculative
    variable: speculative
    question_name: Speculative decoding
    question_description: Empty keeps what was last given for this model, and auto leaves it to the profile.
    type: multiplechoice
    required: false
    choices: ["", "true", "false", auto]
  - &engine
    variable: engine
    question_name: Engine
    question_description: nightly, a version, a full commit or a wheel. Empty keeps each host's.
    type: text
    required: false
  - &revision
    variable: revision
    question_name: Model revision
    question_description: A branch, tag or commit. Empty keeps the commit that each host last served.
    type: text
    required: false
  - &reason
    variable: vllm_pivot_reason
    question_name: Reason
    question_description: For the hosts' history.
    type: text
    required: false
    max: 500
  - &lines
    variable: vllm_pivot_lines
    question_name: Lines
    question_description: How many to show of each host. Empty means 50.
    type: text
    required: false

__vllm_awx_template: &template
  organization: "{{ vllm_awx_organization }}"
  project: modelops.vllm
  inventory: "{{ vllm_awx_inventory }}"
  execution_environment: modelops.vllm
  # Free variables could replace the gates, the hooks or a workflow's artifacts.
  ask_variables_on_launch: false

__vllm_awx_on_hosts: &on_hosts
  credentials: "{{ vllm_awx_credentials }}"
  ask_limit_on_launch: true
  ask_job_type_on_launch: true

controller_templates:
  - <<: [*template, *on_hosts]
    name: vLLM plan
    description: Shows which layouts of a model fit. It changes nothing.
    playbook: playbooks/plan.yml
    survey_enabled: true
    survey_spec:
      name: Plan
      description: What to plan for.
      spec:
        - *service
        - *model
        - *layout
        - *speculative
        - *engine
        - *revision
        - variable: hardware
          question_name: Hardware
          question_description: Such as 8x-b300, in place of the hosts. Empty looks at the hosts.
          type: text
          required: false

  - <<: [*template, *on_hosts]
    name: vLLM stage
    description: Installs the engine and fetches the weights while the old release serves.
    playbook: playbooks/stage.yml
    survey_enabled: true
    survey_spec: &release
      name: Release
      description: What the hosts should serve.
      spec: [*service, *model, *layout, *speculative, *engine, *revision, *reason]

  - <<: [*template, *on_hosts]
    name: vLLM pivot
    description: Stages a release, then switches the hosts to it batch by batch.
    playbook: playbooks/pivot.yml
    survey_enabled: true
    survey_spec:
      name: Pivot
      description: What the hosts should serve.
      spec:
        - *service
        - *model
        - *layout
        - *speculative
        - *engine
        - *revision
        - *reason
        - variable: vllm_pivot_max_hosts
          question_name: Most hosts to switch
          question_description: 1 switches only a canary. Empty switches all.
          type: text
          required: false

  - <<: [*template, *on_hosts]
    name: vLLM rollback
    description: Switches to an earlier release, with the same gates. It downloads nothing.
    playbook: playbooks/rollback.yml
    survey_enabled: true
    survey_spec:
      name: Rollback
      description: Where to go back to.
      spec:
        - *service
        - *reason
        - variable: vllm_pivot_rollback_to
          question_name: Release
          question_description: A release's id or a model's name, as vLLM status lists them. Empty means the previous release.
          type: text
          required: false

  - <<: [*template, *on_hosts]
    name: vLLM status
    description: Shows what each host serves, and any drift. It changes nothing.
    playbook: playbooks/status.yml
    survey_enabled: true
    survey_spec: &which
      name: Service
      description: Which service it is about.
      spec: [*service]

  - <<: [*template, *on_hosts]
    name: vLLM verify
    description: Runs the smoke and bench gates against what is live.
    playbook: playbooks/verify.yml
    survey_enabled: true
    survey_spec: *which

  - <<: [*template, *on_hosts]
    name: vLLM evaluate
    description: Measures the accuracy of what is live, and compares it with the last release's.
    playbook: playbooks/evaluate.yml
    survey_enabled: true
    survey_spec: *which

  - <<: [*template, *on_hosts]
    name: vLLM bisect
    description: Finds the first vLLM commit that fails a gate. Name one host in the limit. It is out of service meanwhile.
    playbook: playbooks/bisect.yml
    survey_enabled: true
    survey_spec:
      name: Bisect
      description: Where to search.
      spec:
        - {variable: good, question_name: Good commit or version, question_description: It passes., type: text, required: true, min: 1}
        - {variable: bad, question_name: Bad commit, question_description: It fails., type: text, required: true, min: 1}
        - variable: vllm_pivot_bisect_gate
          question_name: Gate
          question_description: Empty takes the first one that the bad commit fails.
          type: multiplechoice
          required: false
          choices: ["", model, start, smoke, bench, smoke again, quality]
        - *service
        - *model

  - <<: [*template, *on_hosts]
    name: vLLM nightly
    description: Tries the newest nightly on a canary, and moves the fleet only if every gate passes on every host.
    playbook: playbooks/pivot.yml
    extra_vars: {engine: nightly, vllm_pivot_take_back: true, vllm_pivot_batches: [1, 2, 4, 8], vllm_pivot_reason: the nightly build}
    survey_enabled: true
    survey_spec: *which

  - <<: [*template, *on_hosts]
    name: vLLM sweep
    description: Measures layouts of a model. The hosts are out of service meanwhile. To take every host that serves, name them in the limit.
    playbook: playbooks/sweep.yml
    survey_enabled: true
    survey_spec:
      name: Sweep
      description: What to measure.
      spec:
        - variable: sweep
          question_name: Search space
          question_description: The name of a file under sweeps/, or a path in the project.
          type: text
          required: true
          min: 1
        - *service
        - *model
        - *engine
        - *revision
        - variable: vllm_sweep_target
          question_name: Tokens a second for each user
          question_description: With a target, the results name the best layout that meets it.
          type: text
          required: false

  - <<: [*template, *on_hosts]
    name: vLLM prune
    description: Frees the engines and weights of old releases. As a check job it only lists them.
    playbook: playbooks/prune.yml
    survey_enabled: true
    survey_spec:
      name: Prune
      description: What to keep.
      spec:
        - variable: vllm_pivot_prune_keep
          question_name: Earlier releases to keep
          question_description: At least 1. The last different model is kept as well.
          type: text
          required: true
          min: 1
          default: "1"

  - <<: [*template, *on_hosts]
    name: vLLM drain
    description: Answers new requests with 503 and lets streams finish, until vLLM resume.
    playbook: playbooks/drain.yml
    survey_enabled: true
    survey_spec:
      name: Drain
      description: Why it is needed.
      spec: [*service, *reason]

  - <<: [*template, *on_hosts]
    name: vLLM resume
    description: Smoke-tests drained hosts, and lets clients in again.
    playbook: playbooks/resume.yml
    survey_enabled: true
    survey_spec:
      name: Resume
      description: Why it is needed.
      spec: [*service, *reason]

  - <<: [*template, *on_hosts]
    name: vLLM restart
    description: Restarts the release host by host, through the gates.
    playbook: playbooks/restart.yml
    survey_enabled: true
    survey_spec:
      name: Restart
      description: Why it is needed.
      spec: [*service, *reason]

  - <<: [*template, *on_hosts]
    name: vLLM logs
    description: Shows the service's journal, or a failed candidate's, with its diagnosis.
    playbook: playbooks/logs.yml
    survey_enabled: true
    survey_spec:
      name: Logs
      description: What to show.
      spec:
        - *service
        - *lines
        - variable: vllm_pivot_logs_of
          question_name: Whose journal
          question_description: Empty shows a candidate that has just failed, and otherwise the service.
          type: multiplechoice
          required: false
          choices: ["", service, failed]

  - <<: [*template, *on_hosts]
    name: vLLM history
    description: Shows who did what on each host, when, why and with what outcome.
    playbook: playbooks/history.yml
    survey_enabled: true
    survey_spec:
      name: History
      description: What to show.
      spec: [*service, *lines]

  - <<: [*template, *on_hosts]
    name: vLLM export
    description: Publishes the release that the hosts serve as a profile, in the artifact vllm_pivot_export.
    playbook: playbooks/export.yml
    survey_enabled: true
    survey_spec: *which

  - <<: [*template, *on_hosts]
    name: vLLM monitoring
    description: Writes Prometheus's targets and alert rules. Set vllm_monitoring_host and vllm_monitoring_dir in the inventory.
    playbook: playbooks/monitoring.yml
    survey_enabled: false

  - <<: [*template, *on_hosts]
    name: vLLM router
    description: Puts one endpoint for the fleet on each host of the group vllm_router.
    playbook: playbooks/router.yml
    survey_enabled: false

  - <<: *template
    name: vLLM rollout stopped
    description: Always fails. It ends the workflow after a rollback, which AWX would otherwise count as a success.
    playbook: awx/stopped.yml
    credentials: []
    ask_limit_on_launch: false
    ask_job_type_on_launch: false
    survey_enabled: false

controller_schedules:
  - name: vLLM nightly
    description: Runs only if vllm_awx_nightly is true.
    unified_job_template: vLLM nightly
    organization: "{{ vllm_awx_organization }}"
    rrule: "{{ vllm_awx_nightly_rule }}"
    enabled: "{{ vllm_awx_nightly }}"

controller_workflows:
  - name: vLLM rollout
    description: Plan, stage, approval, canary, approval, fleet. A failure or a denial after the canary began undoes the switches.
    organization: "{{ vllm_awx_organization }}"
    extra_vars:
      vllm_pivot_workflow: true
    ask_limit_on_launch: true
    ask_variables_on_launch: false
    allow_simultaneous: false
    survey_enabled: true
    survey_spec: *release
    simplified_workflow_nodes:
      - identifier: plan
        unified_job_template: vLLM plan
        success_nodes: [stage]
      - identifier: stage
        unified_job_template: vLLM stage
        success_nodes: [approve-canary]
      - identifier: approve-canary
        approval_node:
          name: Switch the canary?
          description: The plan job's table names the engine and the commits that will ship. Denying switches nothing.
          timeout: 0
        success_nodes: [canary]
      - identifier: canary
        unified_job_template: vLLM pivot
        extra_data:
          vllm_pivot_max_hosts: "1"
        success_nodes: [approve-fleet]
        failure_nodes: [rollback]
      - identifier: approve-fleet
        approval_node:
          name: Switch the rest of the fleet?
          description: The canary passed its gates and has clients. Denying returns it to its earlier release.
          # AWX treats a timeout as a denial, which would switch the canary back with nobody watching.
          timeout: 0
        success_nodes: [fleet]
        failure_nodes: [rollback]
      - identifier: fleet
        unified_job_template: vLLM pivot
        failure_nodes: [rollback]
      - identifier: rollback
        unified_job_template: vLLM rollback
        success_nodes: [stopped]
      - identifier: stopped
        unified_job_template: vLLM rollout stopped
