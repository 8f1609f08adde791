---
# The caller gives __vllm_pivot_gated. It must never be a fact, which would beat what the next caller gives.
# A lost host does not end its play here. Its gate counts as failed, and nothing is committed without the gates.
- name: Gates | Run them
  ignore_unreachable: true
  vars:
    ansible_python_interpreter: "{{ vllm_host_python }}"
  module_defaults:
    modelops.vllm.vllm_smoke: "{{ __vllm_pivot_gated.smoke }}"
    modelops.vllm.vllm_bench: "{{ __vllm_pivot_gated.release.bench }}"
  block:
    - name: Gates | Smoke-test each replica
      modelops.vllm.vllm_smoke:
        url: "{{ item }}"
      loop: "{{ __vllm_pivot_gated.urls }}"
      register: __vllm_pivot_smoke

    - name: Gates | Benchmark one replica
      modelops.vllm.vllm_bench:
        url: "{{ __vllm_pivot_gated.urls[0] }}"
        engine: "{{ __vllm_pivot_gated.release.engine.path }}"
        tokenizer: "{{ __vllm_pivot_gated.release.snapshots[0].path }}"
        layout: "{{ __vllm_pivot_gated.release.layout }}"
        speculative: "{{ __vllm_pivot_speculation.method | default('draft_model') if __vllm_pivot_speculation else 'none' }}"
        gpu_indexes: "{{ [] if 'group' in __vllm_pivot_gated.release else __vllm_pivot_gated.gpus }}"  # one node's energy would mislead
        baseline: "{{ __vllm_pivot_gated.baseline }}"
        # On a card that it shares with the current release, it is slower whenever that one has clients.
        on_regression: "{{ 'warn' if __vllm_pivot_shares and __vllm_pivot_on_regression == 'fail' else __vllm_pivot_on_regression }}"
        trust_remote_code: "{{ '--trust-remote-code' in __vllm_pivot_gated.release.argv }}"
        user: "{{ __vllm_pivot_gated.release.user }}"
      vars:
        __vllm_pivot_speculation: "{{ __vllm_pivot_gated.release.serve['speculative-config'] | default({}) }}"
        __vllm_pivot_shares: "{{ 'shared' in __vllm_pivot_start.checks | default([]) | map(attribute='name') }}"
        __vllm_pivot_on_regression: "{{ __vllm_pivot_gated.release.bench.on_regression | default('fail', true) }}"
      register: __vllm_pivot_bench

    # Some corruption shows only after load. A first release is compared with itself before that load.
    - name: Gates | Smoke-test it again
      modelops.vllm.vllm_smoke:
        url: "{{ __vllm_pivot_gated.urls[0] }}"
        brief: true
        reference: "{{ __vllm_pivot_gated.smoke.reference | default(__vllm_pivot_measured) or omit }}"
      vars:
        __vllm_pivot_measured: "{{ __vllm_pivot_smoke.results[0].reference | default(none) }}"
      register: __vllm_pivot_smoke_again
      when: __vllm_pivot_gated.release.bench.concurrency | length > 0
