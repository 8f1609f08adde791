"""The routes that the gateway passes on. vLLM also has routes that scale, pause or rewrite a server, some under /v1."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from ...module_utils._base.errors import Refusal
from ...module_utils._spec.layout import MAX_REPLICAS

INFERENCE = (
    # OpenAI's API
    "GET /v1/models",
    "POST /v1/chat/completions",
    "POST /v1/chat/completions/batch",
    "POST /v1/completions",
    "POST /v1/responses",
    "GET /v1/responses/{id}",
    "POST /v1/responses/{id}/cancel",
    "POST /v1/decisions",
    "POST /v1/embeddings",
    "POST /v1/audio/transcriptions",
    "POST /v1/audio/translations",
    "GET /v1/realtime",
    # Anthropic's, Cohere's and SageMaker's
    "POST /v1/messages",
    "POST /v1/messages/count_tokens",
    "POST /cohere/v2/chat",
    "POST /v2/embed",
    "POST /v2/rerank",
    "POST /invocations",
    # vLLM's own
    "POST /pooling",
    "POST /classify",
    "POST /score",
    "POST /v1/score",
    "POST /rerank",
    "POST /v1/rerank",
    "POST /generative_scoring",
    "POST /v1/systemone",
    "POST /tokenize",
    "POST /detokenize",
)
MONITORING = ("GET /health", "GET /metrics", *(f"GET /metrics/{number}" for number in range(MAX_REPLICAS)))

# Standby turns these on, and no setting lets them through. The last runs any method of the engine's workers.
NEVER = "^/(sleep|wake_up|is_sleeping|release_kv_cache_memory|collective_rpc)/?$"
# No part can be `.` or `..`, or hold anything that the engine decodes or that HAProxy's settings give a meaning.
PART = r"[A-Za-z0-9_-][A-Za-z0-9_.:-]*"
ENTRY = re.compile(rf"(?:(GET|POST|PUT|PATCH|DELETE) +)?((?:/(?:{PART}|\{{\w+\}}))+/?)")


class Rule(NamedTuple):
    methods: str
    pattern: str


def rules(extra: Iterable[object]) -> list[Rule]:
    """For HAProxy. A browser asks with OPTIONS before it calls a route."""
    return [_rule(str(entry)) for entry in (*INFERENCE, *MONITORING, *extra)]


def _rule(entry: str) -> Rule:
    found = ENTRY.fullmatch(entry)
    if not found:
        raise Refusal(
            f"vllm_gateway_extra_routes holds {entry!r}.",
            "Give whole paths, such as /version, 'POST /start_profile' or 'GET /jobs/{id}', without wildcards.",
        )
    if re.search(NEVER, found[2]):
        raise Refusal(
            f"vllm_gateway_extra_routes holds {entry!r}, with which a client could stop the model.", "Take it out."
        )
    methods = (found[1] or "GET POST").replace("GET", "GET HEAD")
    pattern = re.sub(r"\{\w+\}", PART, found[2].replace(".", "[.]"))
    return Rule(f"{methods} OPTIONS", f"^{pattern}$")
