---
description: One point, for the sweep's job template.
layouts: tp2
lengths: 8/8
concurrency: 1
rounds: 1
