---
repo: lab/small
bench: {concurrency: [2], input_len: 8, output_len: 8, rounds: 1, on_regression: ignore}
