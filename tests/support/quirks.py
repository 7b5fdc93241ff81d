"""Each provider's documented ways, for `ScriptedServer`: `like("gemini", script)`, and faults."""

from support.scripted import Response, as_response, completion, error

_QUOTA = "You exceeded your current quota, please check your plan and billing details."


def _gemini_error(code, message, *details):
    return Response([{"error": {"code": code, "message": message, "details": details}}], code)


def _gemini_quota(quota_id):
    return _gemini_error(
        429, _QUOTA, {"violations": [{"quotaId": quota_id}]}, {"retryDelay": "0.01s"}
    )


BAD_KEY = {
    "openai": error(401, "Incorrect API key provided: sk-ab****wxyz.", code="invalid_api_key"),
    "gemini": _gemini_error(400, "API key not valid. Please pass a valid API key."),
    "anthropic": error(401, "Invalid Anthropic API Key", type="authentication_error"),
    "openrouter": error(401, "No auth credentials found", code=401),
    "huggingface": Response({"error": "Invalid credentials in Authorization header"}, 401),
}
QUOTA_SPENT = {
    "openai": error(429, _QUOTA, type="insufficient_quota", code="credit_balance_exhausted"),
    "openai daily": error(429, "Rate limit reached on requests per day (RPD): Limit 200."),
    "gemini": _gemini_quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier"),
    "anthropic": error(400, "Your credit balance is too low.", type="invalid_request_error"),
    "openrouter": error(402, "Insufficient credits.", code=402),
    "openrouter daily": error(429, "Rate limit exceeded: free-models-per-day", code=429),
    "openrouter in a 200": error(200, "Insufficient credits.", code=402),
    "huggingface": Response({"error": "You have exceeded your monthly included credits."}, 402),
}
BLOCKED = {
    "openai": error(
        400,
        "This request has been flagged for potentially high-risk cyber activity.",
        code="cyber_policy",
    ),
    "openai, other words": error(403, "Please try again later.", code="cyber_policy"),
    "openai, as a 429": error(429, "Please try again later.", code="cyber_policy"),
    "openai, in a 200": error(200, "Please try again later.", code="cyber_policy"),
    "openai, through openrouter": error(
        400, "Provider returned error", metadata={"raw": '{"error": {"code": "cyber_policy"}}'}
    ),
    "openai account": error(401, "Contact support.", code="account_deactivated"),
    "flagged account": error(403, "Your account has been flagged by our moderation team."),
    "anthropic": error(400, "This organization has been disabled.", type="invalid_request_error"),
    "azure": error(
        403, "Your resource has been temporarily blocked, as it may violate our content policy."
    ),
    "gemini": _gemini_error(400, "User location is not supported for the API use."),
}
RATE_LIMITED = {
    "openai": error(429, "Rate limit reached on tokens per min (TPM).", code="rate_limit_exceeded"),
    "gemini": _gemini_quota("GenerateRequestsPerMinutePerProjectPerModel"),
    "anthropic": error(429, "Too many requests.", type="rate_limit_error", retry_after=0),
    "openrouter": error(402, "Credits are held by calls in flight.", code=402, retry_after=0),
    "openrouter in a 200": error(200, "Rate limited upstream.", code=429),
}
TRANSIENT = {
    "openai": error(500, "The server had an error.", type="server_error"),
    "anthropic": error(529, "Overloaded", type="overloaded_error"),
    "gateway": Response(b"<html>Bad Gateway</html>", 502),
    "openrouter in a 200": error(200, "Provider returned error", code=502),
    "openrouter in a choice": Response(
        {"choices": [{"message": {"content": "def f"}, "finish_reason": "error", "error": {}}]}
    ),
    "deepseek": completion("def f", "insufficient_system_resource"),
    "vllm": completion("def f", "abort"),
    "half a stream": Response(b'data: {"choices": [{"delta": {"content": "def f"}}]}\n\n'),
    "error in a stream": Response(
        b'data: {"choices": [{"delta": {"content": "def f"}}]}\n\n'
        b'data: {"error": {"message": "Overloaded"}}\n\ndata: [DONE]\n\n'
    ),
    "no choices": Response({"choices": []}),
    "half a body": Response(b'{"choices": [{"mess'),
}


def like(provider, script):
    """`script`, behind what the provider refuses and ignores."""
    refuse, ignored = _PROVIDERS[provider]

    def serve(body):
        heeded = {name: value for name, value in body.items() if name not in ignored}
        return refuse(body) or as_response(script(heeded), heeded)

    return serve


def _unsupported(body, *names):
    for name in names:
        if name in body:
            message = f"Unsupported parameter: '{name}' is not supported with this model."
            return error(400, message, param=name, code="unsupported_parameter")
    return None


def _gemini(body):
    for name in ("logprobs", "top_logprobs", "seed"):
        if name in body:
            return _gemini_error(400, f'Invalid JSON payload received. Unknown name "{name}".')
    return None


def _openrouter(body):
    """With an upstream provider that has no log-probabilities."""
    if "logprobs" in body and body.get("provider", {}).get("require_parameters"):
        return error(404, "No endpoints found that can handle the requested parameters.", code=404)
    return None


def _huggingface(body):
    if body.get("top_logprobs", 0) > 5:
        return Response({"error": "Input validation error: `top_logprobs` must be <= 5"}, 422)
    return None


_PROVIDERS = {
    "openai": (lambda body: _unsupported(body, "n"), ()),
    "openai-reasoning": (
        lambda body: _unsupported(body, "n", "max_tokens", "temperature", "logprobs"),
        (),
    ),
    "gemini": (_gemini, ()),
    "anthropic": (lambda body: None, ("logprobs", "top_logprobs", "seed")),
    "openrouter": (_openrouter, ("logprobs", "top_logprobs")),
    "huggingface": (_huggingface, ()),
    "ollama": (lambda body: None, ("max_completion_tokens",)),
}
