---
description: A few minutes' sweep for the lab, with and without ngram speculation.
model: smollm2-135m
layouts: tp1
speculative: [false, true]
lengths: 64/48
concurrency: 1-8
rounds: 2
