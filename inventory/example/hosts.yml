---
# A Blackwell fleet. Copy this folder to inventory/fleet and put your own hosts in. The first host is the canary.
vllm:
  children:
    rtx_pro_6000:
      hosts:
        rtx-01.example.com:
        rtx-02.example.com:
    b200:
      hosts:
        b200-01.example.com:
        b200-02.example.com:
    b300:
      hosts:
        b300-01.example.com:

# For one endpoint in front of them, see docs/router.md.
