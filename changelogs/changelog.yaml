---
ancestor: null
releases:
  0.1.0:
    changes:
      major_changes:
        - The playbooks ``plan``, ``pivot``, ``stage``, ``rollback``, ``status``, ``verify``, ``sweep``, ``compare``, ``prune`` and ``remove``.
        - The modules ``gpu_facts``, ``vllm_fit``, ``vllm_host_check``, ``vllm_engine``, ``vllm_model_check``, ``hf_snapshot``,
          ``vllm_smoke`` and ``vllm_bench``.
        - The filters ``diagnose``, ``matched_pairs``, ``pareto`` and ``recipe_to_profile``.
        - Profiles for MiniMax-M2.5, MiniMax-M3, Kimi-K2.5, GLM-5 and SmolLM2.
      release_summary: The first release.
    release_date: "2026-12-25"
  0.2.0:
    changes:
      bugfixes:
        - vllm_service - used outside a pivot, the role no longer leaves the host locked against the next run.
        - vllm_bench - an engine whose ``vllm-rs`` has no bench command, such as 0.26.0, no longer fails the gate.
        - diagnose - running out of memory while the KV cache is allocated is named as such, with its own remedy.
      major_changes:
        - AWX job templates with surveys, and a workflow with approvals. ``playbooks/awx.yml`` applies them.
        - One replica can span a group of hosts, with ``vllm_service_group``.
        - A pivot can take over a host that runs a hand-written vLLM unit, with ``vllm_service_take_over``.
        - The ``monitoring`` playbook writes scrape targets and alert rules for Prometheus.
      minor_changes:
        - A release starts beside the current one on the same cards, if their shares of memory leave room for both.
        - With ``vllm_service_head_start_timeout``, a switch in place imports vLLM before the outage begins.
        - The variable ``vllm_pivot_max_hosts`` switches only so many hosts, and leaves the others staged.
        - The report of ``verify`` holds the bench's points, and AWX gets the table as the artifact ``vllm_pivot_table``.
        - An empty ``vllm_pivot_prune_keep`` means 1.
        - The installed collection holds an ``ansible.cfg`` to start from.
        - The pages of the roles in ``ansible-doc`` have examples.
      release_summary: AWX, replicas across hosts, taking over existing servers, and monitoring.
    objects:
      role:
        - description: Tell Prometheus about the fleet.
          name: vllm_monitoring
          namespace: null
    release_date: "2026-12-25"
  0.3.0:
    changes:
      bugfixes:
        - A release that is stopped during its start no longer holds up the rollback for 60 s.
        - A killed server no longer leaves its segments in ``/dev/shm``.
        - vllm_smoke - the checks that run a model's code no longer crash on a Python without ``os.memfd_create``, such as
          conda's.
        - A release's second start no longer compiles Triton's kernels again.
        - vllm_fit - CUDA graphs are not deducted for dense models on vLLM 0.25 to 0.28, and ngram counts for the older
          model runner before 0.32, as in those engines.
      minor_changes:
        - The head start is on by default, and ends as soon as the new release opens a card.
          ``vllm_service_head_start_timeout=0`` turns it off.
        - A release that is already serving keeps its unit. The new settings come with a host's next switch.
      release_summary: Shorter outages, and fixes from serving on an H100 and an H200.
    release_date: "2026-12-26"
  0.4.0:
    changes:
      minor_changes:
        - The start gate's check ``listeners`` also runs on a single host, where it warns of an engine's ports beyond
          loopback.
      release_summary: An engine on a single host keeps its internal ports on loopback.
      security_fixes:
        - On a single host, torch's rendezvous, Gloo and NCCL could listen on the host's networks without authentication.
          Units now keep them on loopback, unless the profile sets an address or an option that reaches other hosts.
          A release that is already serving keeps its unit, so firewall the host until its next switch.
    release_date: "2026-12-27"
