---
minor_changes:
  - A host without GPUs also imports the new release's vLLM while the old one still serves, which shortens its outage.
  - >-
    A host with nothing to do runs no further task after the first look at it. Its row therefore lists no gates.
  - >-
    ``vllm_pivot_strict`` makes ``status`` and ``pivot --check`` fail on any difference between what is desired, recorded and observed.
  - >-
    ``vllm_service_renew_units`` replaces units that come from an older template, through the gates. Without it they are only reported.
  - >-
    A row says ``updated`` or ``would update`` when the gateway's key or settings, or the smoke and bench settings, change without a
    restart, and names them.
  - >-
    A refusal in preflight ends with the table, and ``vllm_pivot_report_file`` is also written in check mode.
breaking_changes:
  - >-
    ``status`` fails for a service that does not answer. A script that only reads its report must accept that exit status.
  - >-
    ``rollback`` undoes the last rollout and only that, so a second run changes nothing. To go forward again, or further back, set
    ``vllm_pivot_rollback_to``.
  - >-
    Other ``vllm_service_gpus``, ``vllm_service_first_port`` or ``vllm_service_address`` now move the release that serves, through the
    gates. If you gave one of them only on a command line, put it in the inventory.
  - >-
    The host's record becomes format 2 when a run first locks the host, and version 0.4.0 then refuses that host. Upgrade every controller
    of a fleet together. A program that reads ``record.json`` finds its old keys under ``services.default``.
  - >-
    ``vllm_host_info``, and so ``vllm_host_state``, has ``record``, ``serving``, ``urls`` and ``drift`` under ``services.default``, and no
    longer takes ``packages``.
removed_features:
  - >-
    The modules ``vllm_release``, ``vllm_request``, ``vllm_plan`` and ``vllm_report``, the option ``ticket`` and the fact
    ``vllm_pivot_state`` were internal steps and are gone. Use the roles, and read the JSON report or the artifacts.
bugfixes:
  - >-
    A host with nothing to do could be the canary.
  - >-
    An engine that hung from boot was shown as healthy, and a pivot left it alone. A pivot now restarts it, but not one that is busy or
    still loading.
  - >-
    After a stopped rollout in a fleet with different layouts, ``rollback`` also moved hosts that the rollout had never reached.
  - >-
    Changed smoke and bench settings never reached the record, so ``verify`` kept the old ones.
  - >-
    ``--tags`` and ``--start-at-task`` ended in undefined variables. They are now refused plainly.
  - >-
    With a full disk on a group's worker, a pivot waited for that worker for ever.
