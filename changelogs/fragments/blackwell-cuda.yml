---
minor_changes:
  - >-
    The gpus gate has the check ``health``. A card that awaits a reset, has fallen off the bus or has uncorrected memory errors is
    named and gets no release. ``gpu_facts`` reports each card's ``faults``, and ``host.lost_gpus``.
breaking_changes:
  - >-
    The model gate fails, before the download of weights, where it used to warn of a start that would fail. The check ``driver``
    fails if the release needs a PTX kernel that the driver cannot compile, as on an RTX PRO 6000 with driver 580. The check
    ``compilers`` fails without g++, or without nvcc 12.9 where the model or the card needs it. The new check ``cubins`` fails on B200 and
    B300 if the engine lacks FlashInfer's binaries. Apply the remedy, or name the check in ``vllm_pivot_waive``.
bugfixes:
  - >-
    Package upgrades on Ubuntu 24.04 no longer restart the engine and the gateway through needrestart, and the collection's own
    installs restart no other service.
  - >-
    Units start their programs through ``/usr/bin/env``, so that SELinux allows a ``vllm_host_dir`` outside ``/opt``. Units that
    already serve stay as they are.
  - A ``vllm_engine_variant`` that is no longer built is refused, where ``nightly`` used to install its last, old build.
  - An install asks for 35 GB of disk when it fetches prebuilt kernels, and for 18 GB without them, with uv's cache counted.
  - With ``VLLM_SKIP_P2P_CHECK=0``, a unit names its GPUs by index, since vLLM makes a file name of them.
  - One lost card, or one field that the driver lacks, no longer hides what ``nvidia-smi`` says about the rest.
