---
major_changes:
  - The smoke check ``drift`` judges by the signed loss over 40 texts, so it passes a healthy quantized or MoE model and fails slight damage.
    It also holds a release to the first one with the same weights.
  - A profile's ``quality`` section gates the canary on accuracy with lm-eval, on its tasks or on your own JSONL or CSV. The playbook ``evaluate``
    measures what serves.
  - The playbook ``bisect`` finds the first vLLM commit that fails a gate, and writes a report for a bug.
minor_changes:
  - The smoke check ``decode`` finds faults in decoding, the KV cache and speculation, also in a first release.
  - AWX has templates for ``evaluate`` and ``bisect``, and a schedule that takes each night's build if it passes. ``vllm_awx_nightly`` turns it on.
breaking_changes:
  - The smoke setting ``drift_limit`` still bounds how far tokens move, and its default is now 0.5 for every model. A loss with a direction fails
    whatever it is set to. If you raised it to accept a real loss, set ``max_loss`` too, or pivot once with ``new_reference``.
  - vllm_smoke - a ``reference`` from version 0.4.0 gives ``skipped``. Take a new one from a good server. A pivot does that by itself.
bugfixes:
  - The playbook ``monitoring`` wrote its files to the wrong host if the inventory made ``ansible_host`` from ``inventory_hostname``.
