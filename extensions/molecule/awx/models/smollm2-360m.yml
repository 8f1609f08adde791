---
repo: lab/large
speculative: {method: draft_model, model: lab/draft, num_speculative_tokens: 3}
bench: {concurrency: []}  # the scenario's nightlies have no load client
