---
vllm:
  hosts:
    lab11:
      # Beside other tests, two threads spin waiting for each other and are ten times slower.
      lab_threads: 1
