---
# Creates or updates the objects of awx/controller.yml. It needs awx.awx, and CONTROLLER_HOST and a login: see docs/awx.md.
- name: Set up AWX
  hosts: localhost
  gather_facts: false
  vars_files:
    - ../awx/controller.yml
  vars:
    __vllm_awx_nodes: "{{ controller_workflows | subelements('simplified_workflow_nodes') }}"
  tasks:
    - name: Require the site's settings
      ansible.builtin.fail:
        msg: >-
          Give {{ __vllm_awx_unset | join(', ') }} with -e. AWX needs this repository's address, the name of the fleet's inventory,
          the execution environment's image, and the names of the credentials for the jobs.
      vars:
        __vllm_awx_needed: [vllm_awx_scm_url, vllm_awx_inventory, vllm_awx_image]
        __vllm_awx_unset: "{{ __vllm_awx_needed | zip(query('ansible.builtin.vars', *__vllm_awx_needed)) | rejectattr(1) | map('first') }}"
      when: __vllm_awx_unset | length > 0

    - name: Declare the credential types
      awx.awx.credential_type:
        name: "{{ item.name }}"
        description: "{{ item.description }}"
        kind: "{{ item.kind }}"
        inputs: "{{ item.inputs }}"
        injectors: "{{ item.injectors }}"
      loop: "{{ controller_credential_types }}"
      loop_control: &by_name
        label: "{{ item.name }}"

    - name: Declare the execution environment
      awx.awx.execution_environment:
        name: "{{ item.name }}"
        description: "{{ item.description }}"
        image: "{{ item.image }}"
        pull: "{{ item.pull }}"
      loop: "{{ controller_execution_environments }}"
      loop_control: *by_name

    # AWX refuses a template whose playbook it has not seen in a sync.
    - name: Declare the project and sync it
      awx.awx.project:
        name: "{{ item.name }}"
        description: "{{ item.description }}"
        organization: "{{ item.organization or 'Default' }}"
        scm_type: "{{ item.scm_type }}"
        scm_url: "{{ item.scm_url }}"
        scm_branch: "{{ item.scm_branch or '' }}"
        credential: "{{ item.credential or omit }}"
        scm_update_on_launch: "{{ item.scm_update_on_launch }}"
        update_project: "{{ not ansible_check_mode }}"
      loop: "{{ controller_projects }}"
      loop_control: *by_name

    - name: Declare the job templates
      awx.awx.job_template:
        name: "{{ item.name }}"
        description: "{{ item.description }}"
        organization: "{{ item.organization or 'Default' }}"
        project: "{{ item.project }}"
        playbook: "{{ item.playbook }}"
        inventory: "{{ item.inventory }}"
        execution_environment: "{{ item.execution_environment }}"
        # An empty list would take away those that were attached by hand.
        credentials: "{{ item.credentials or omit }}"
        ask_limit_on_launch: "{{ item.ask_limit_on_launch }}"
        extra_vars: "{{ item.extra_vars | default(omit) }}"
        ask_job_type_on_launch: "{{ item.ask_job_type_on_launch }}"
        ask_variables_on_launch: "{{ item.ask_variables_on_launch }}"
        survey_enabled: "{{ item.survey_enabled }}"
        survey_spec: "{{ item.survey_spec | default(omit) }}"
      loop: "{{ controller_templates }}"
      loop_control: *by_name

    - name: Declare the schedule
      awx.awx.schedule:
        name: "{{ item.name }}"
        description: "{{ item.description }}"
        organization: "{{ item.organization or 'Default' }}"
        unified_job_template: "{{ item.unified_job_template }}"
        rrule: "{{ item.rrule }}"
        enabled: "{{ item.enabled or false }}"
      loop: "{{ controller_schedules }}"
      loop_control: *by_name

    - name: Declare the workflow
      awx.awx.workflow_job_template:
        name: "{{ item.name }}"
        description: "{{ item.description }}"
        organization: "{{ item.organization or 'Default' }}"
        extra_vars: "{{ item.extra_vars }}"
        ask_limit_on_launch: "{{ item.ask_limit_on_launch }}"
        ask_variables_on_launch: "{{ item.ask_variables_on_launch }}"
        allow_simultaneous: "{{ item.allow_simultaneous }}"
        survey_enabled: "{{ item.survey_enabled }}"
        survey_spec: "{{ item.survey_spec }}"
      loop: "{{ controller_workflows }}"
      loop_control: *by_name

    # Last to first, so that the nodes that an edge leads to are there already.
    - name: Declare its nodes and their edges
      awx.awx.workflow_job_template_node:
        workflow_job_template: "{{ item.0.name }}"
        organization: "{{ item.0.organization or 'Default' }}"
        lookup_organization: "{{ item.0.organization or 'Default' }}"
        identifier: "{{ item.1.identifier }}"
        unified_job_template: "{{ item.1.unified_job_template | default(omit) }}"
        approval_node: "{{ item.1.approval_node | default(omit) }}"
        extra_data: "{{ item.1.extra_data | default(omit) }}"
        success_nodes: "{{ item.1.success_nodes | default([]) }}"
        failure_nodes: "{{ item.1.failure_nodes | default([]) }}"
        always_nodes: "{{ item.1.always_nodes | default([]) }}"
      loop: "{{ __vllm_awx_nodes | reverse }}"
      loop_control:
        label: "{{ item.1.identifier }}"
