---
# Managed by modelops.vllm. Once you edit this file, it is yours, and is no longer updated.
groups:
  - name: vllm
    rules:
      - alert: VllmDown
        expr: up{job="vllm"} == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: Replica {{ $labels.replica }} of {{ $labels.service }} on {{ $labels.host }} does not answer.
          description: Run the status playbook, and read `journalctl -u 'vllm-*'` on the host.

      # With several API servers vLLM shows no start time, but its counters still go back to zero.
      - alert: VllmRestarting
        expr: >-
          changes(process_start_time_seconds{job="vllm"}[2h]) >= 3
          or max without (engine, model_name) (resets(vllm:generation_tokens_total{job="vllm"}[2h])) >= 3
        labels:
          severity: warning
        annotations:
          summary: Replica {{ $labels.replica }} of {{ $labels.service }} on {{ $labels.host }} has restarted {{ $value }} times in 2 hours.
          description: systemd gives up after 5. The journal has the cause, and the rollback playbook goes back.

      - record: instance:vllm_requests_waiting:sum
        expr: sum without (engine, model_name) (vllm:num_requests_waiting{job="vllm"})

      - alert: VllmQueueGrowing
        expr: instance:vllm_requests_waiting:sum > 10 and deriv(instance:vllm_requests_waiting:sum[10m]) > 0
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The queue of replica {{ $labels.replica }} of {{ $labels.service }} on {{ $labels.host }} has grown to {{ $value }} requests.
          description: Requests come faster than it serves them. Add replicas, or look for preemptions.

      # The bench gate's floor. ngram and suffix draft only where text repeats, so little acceptance is no fault in them.
      - alert: VllmAcceptanceCollapsed
        expr: >-
          1 + sum without (engine, model_name) (rate(vllm:spec_decode_num_accepted_tokens_total{job="vllm", speculative!~"ngram.*|suffix"}[10m]))
          / sum without (engine, model_name) (rate(vllm:spec_decode_num_drafts_total{job="vllm"}[10m])) < 1.1
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: Replica {{ $labels.replica }} of {{ $labels.service }} on {{ $labels.host }} has an acceptance length of {{ $value | printf "%.2f" }}.
          description: The draft costs time and gains nothing. Run the verify playbook, and pivot with speculative=false.

      # A gateway has no figures for some seconds after a reload, which must not end these alerts.
      - alert: VllmVerifyFailed
        expr: last_over_time(modelops_vllm_setback_timestamp_seconds{kind="verify"}[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: The service {{ $labels.service }} on {{ $labels.host }} has failed a verify.
          description: The status playbook says why. This ends when a verify or a switch passes there.

      - alert: VllmRolledBack
        expr: last_over_time(modelops_vllm_setback_timestamp_seconds{kind="rollback"}[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: The service {{ $labels.service }} on {{ $labels.host }} was rolled back.
          description: The status playbook says from what, and why. This ends when a verify or a switch passes there.

      - alert: VllmRevertedItself
        expr: last_over_time(modelops_vllm_setback_timestamp_seconds{kind="revert"}[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.host }} gave up a switch of {{ $labels.service }} by itself, because it lost its controller or went down."
          description: Run the pivot again. This ends when a verify or a switch passes there.
