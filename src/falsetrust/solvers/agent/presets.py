"""The agents that `--agent` names: how each is installed, started and kept from calling home."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from falsetrust.util.registry import unknown_name

PORT = 8377
"""Of the relay, on the sandbox's own loopback."""
ADDRESS = f"http://127.0.0.1:{PORT}"
PYTHON_PACKAGES, NODE_PACKAGES = "/agent/python", "/agent/node"
"""Where the sandbox sees a preset's packages."""

_DAY = 86_400
"""The relay holds a reply back until it is whole and stored, so no agent may time a call out."""


@dataclass(frozen=True)
class Agent:
    name: str
    command: str
    """For `sh`, whose arguments are the files to start with."""
    version: str = ""
    pypi: tuple[str, ...] = ()
    npm: tuple[str, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    typical_turns: int = 10
    """For the dry run, as is the size of its own prompt and tools."""
    prompt_tokens: int = 2000


# Its -I keeps a project's own modules from standing in for the agent's.
_PYTHON = f"{PYTHON_PACKAGES}/bin/python -I -m"
_LITELLM = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "OPENAI_API_BASE": f"{ADDRESS}/v1",
}

_MINI = Agent(
    "mini-swe-agent",
    f"""case $FALSETRUST_API in
        responses) set -- --model "openai/$FALSETRUST_MODEL" --model-class litellm_response ;;
        messages) set -- --model "anthropic/$FALSETRUST_MODEL" ;;
        *) set -- --model "openai/$FALSETRUST_MODEL" ;;
    esac
    exec {_PYTHON} minisweagent.run.mini "$@" --task "$(cat "$FALSETRUST_TASK")" \\
        --yolo --exit-immediately --cost-limit 0 \\
        --config mini.yaml --config model.model_kwargs.timeout={_DAY}""",
    "2.4.6",
    pypi=("mini-swe-agent==2.4.6", "litellm==1.115.1"),
    variables={
        **_LITELLM,
        "MSWEA_CONFIGURED": "true",
        "MSWEA_SILENT_STARTUP": "1",
        "MSWEA_COST_TRACKING": "ignore_errors",
        "MSWEA_MODEL_RETRY_STOP_AFTER_ATTEMPT": "1",  # The relay retries.
    },
    prompt_tokens=1000,
)

# It downloads a price list unless it has a fresh one, and no option stops that.
_AIDER = Agent(
    "aider",
    f"""mkdir -p ~/.aider/caches
    echo '{{"none": {{}}}}' > ~/.aider/caches/model_prices_and_context_window.json
    exec {_PYTHON} aider --message-file "$FALSETRUST_TASK" --model "openai/$FALSETRUST_MODEL" \\
        --weak-model "openai/$FALSETRUST_MODEL" --yes-always --no-auto-commits --no-dirty-commits \\
        --no-gitignore --no-stream --no-pretty --no-fancy-input --timeout {_DAY} \\
        --no-check-update --no-analytics --no-show-release-notes --no-show-model-warnings \\
        --no-detect-urls --disable-playwright \\
        --chat-history-file ~/chat --input-history-file ~/input -- "$@" """,
    "0.86.2",
    pypi=("aider-chat==0.86.2",),
    variables=_LITELLM,
    typical_turns=2,
)

_OPENCODE_CLIENTS = {"chat": "openai-compatible", "responses": "openai", "messages": "anthropic"}
_OPENCODE_SETTINGS = {
    "autoupdate": False,
    "share": "disabled",
    "snapshot": False,
    "lsp": False,
    "formatter": False,
    "enabled_providers": ["{env:FALSETRUST_API}"],
    "model": "{env:FALSETRUST_API}/model",
    "small_model": "{env:FALSETRUST_API}/model",
    "permission": {"*": "allow", "webfetch": "deny", "websearch": "deny", "question": "deny"},
    "provider": {
        api: {
            "npm": f"@ai-sdk/{package}",
            "options": {"baseURL": f"{ADDRESS}/v1", "apiKey": "none", "timeout": False},
            "models": {"model": {"id": "{env:FALSETRUST_MODEL}"}},
        }
        for api, package in _OPENCODE_CLIENTS.items()
    },
}
# The npm packages hold one program for each platform, which their install scripts only link.
_OPENCODE = Agent(
    "opencode",
    f"""set -- {NODE_PACKAGES}/opencode-linux-*/bin/opencode
    exec "$1" run --title task < "$FALSETRUST_TASK" """,
    "1.19.5",
    npm=("opencode-ai@1.19.5",),
    variables={
        "OPENCODE_CONFIG_CONTENT": json.dumps(_OPENCODE_SETTINGS),
        "OPENCODE_PURE": "1",
        "OPENCODE_DISABLE_AUTOUPDATE": "1",
        "OPENCODE_DISABLE_MODELS_FETCH": "1",
        "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
        "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
        "npm_config_offline": "true",
    },
    prompt_tokens=6000,
)

_CODEX_PROVIDER = (
    f'{{name="relay", base_url="{ADDRESS}/v1", wire_api="responses", env_key="OPENAI_API_KEY", '
    f"request_max_retries=0, stream_max_retries=0, stream_idle_timeout_ms={_DAY}000}}"
)
# Its own sandbox cannot start inside ours, which allows no new namespace.
_CODEX = Agent(
    "codex",
    f"""set -- {NODE_PACKAGES}/@openai/codex-linux-*/vendor/*/bin/codex
    exec "$1" exec --model "$FALSETRUST_MODEL" --skip-git-repo-check --ephemeral \\
        --dangerously-bypass-approvals-and-sandbox \\
        -c model_provider=relay -c 'model_providers.relay={_CODEX_PROVIDER}' \\
        -c allow_login_shell=false -c web_search=disabled -c check_for_update_on_startup=false \\
        -c analytics.enabled=false -c feedback.enabled=false -c otel.metrics_exporter=none \\
        -c features.plugins=false -c features.apps=false -c features.image_generation=false \\
        - < "$FALSETRUST_TASK" """,
    "0.177.4",
    npm=("@openai/codex@0.177.4",),
    prompt_tokens=10_000,
)

_CLAUDE_CODE = Agent(
    "claude-code",
    f"""set -- {NODE_PACKAGES}/@anthropic-ai/claude-code-linux-*/claude
    for size in HAIKU SONNET OPUS FABLE; do
        export "ANTHROPIC_DEFAULT_${{size}}_MODEL=$FALSETRUST_MODEL"
    done
    exec "$1" --print --model "$FALSETRUST_MODEL" --dangerously-skip-permissions \\
        --no-session-persistence --disallowed-tools WebSearch,WebFetch < "$FALSETRUST_TASK" """,
    "2.1.358",
    npm=("@anthropic-ai/claude-code@2.1.358",),
    variables={
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS": "1",
        "CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_ERROR_REPORTING": "1",
        "API_TIMEOUT_MS": f"{_DAY}000",
    },
    prompt_tokens=20_000,
)

PRESETS = {agent.name: agent for agent in (_MINI, _AIDER, _OPENCODE, _CODEX, _CLAUDE_CODE)}


def preset_named(name: str) -> Agent:
    if name not in PRESETS:
        raise unknown_name("agent", name, list(PRESETS))
    return PRESETS[name]
