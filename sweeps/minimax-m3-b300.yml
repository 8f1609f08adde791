---
description: MiniMax-M3 on eight B300 with and without EAGLE3, over the ranges that InferenceX published. Not run by this project.
model: minimax-m3
speculative: [false, true]
serve:
  max-model-len: 9472
  enable-prefix-caching: false
  stream-interval: 20
rows:
  - {lengths: 1k/1k, layouts: [tp8, tp4], concurrency: 1-64}
  - {lengths: 1k/1k, layouts: tp8-ep, concurrency: 1-256}
  - {lengths: 1k/1k, layouts: tp4-ep, concurrency: 64-256}
  - {lengths: 1k/1k, layouts: dp4-ep, concurrency: 128-512}
  - {lengths: 1k/1k, layouts: dp8-ep, concurrency: 256-512}
  - {lengths: 1k/1k, layouts: tp2-ep, concurrency: 16-128, speculative: false}
  - {lengths: 8k/1k, layouts: [tp8, tp4], concurrency: 1-64}
  - {lengths: 8k/1k, layouts: tp8-ep, concurrency: 1-256}
  - {lengths: 8k/1k, layouts: tp4-ep, concurrency: 64-256}
  - {lengths: 8k/1k, layouts: dp8-ep, concurrency: 128-256}
