---
major_changes:
  - A host can serve several models behind one port. ``vllm_pivot_services`` declares them, and playbooks and AWX templates take ``service``.
    Each has its own gates, history, rollback and watchdog. The cards are planned for all of them together, and small models can share one.
  - Embedders, rerankers, transcribers and base models can be served, and the gates have checks for each. A vision model is asked about a picture.
  - "``vllm_gateway_api_keys`` gives each team a key, which can be limited to some services and to a rate."
minor_changes:
  - The gateway also takes a key as ``x-api-key``, which Anthropic's clients send.
  - Prometheus's targets and alerts carry the label ``service``. Run the playbook ``monitoring`` to get the new alert rules.
  - A model without a chat template is no longer refused, and serves completions.
    A release that would take the template from the model that serves is still refused.
