"""How providers differ, and which key may go to which address."""

import os
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from falsetrust.errors import InputError


@dataclass(frozen=True)
class Service:
    address: str
    key_variables: tuple[str, ...]
    needs_key: bool = True
    address_variable: str = ""
    catalogue: str = ""
    """Its id in genai-prices."""
    free: bool = False
    concurrency: int = 16
    token_limit: str = "max_tokens"
    never_send: frozenset[str] = frozenset()
    max_temperature: float | None = None
    """Where it silently lowers a higher one."""
    surcharge: float = 1
    """What this address costs, as a multiple of the list price."""
    own_server: bool = False
    """It may be one machine, where calls wait their turn and sampling has defaults of its own."""


_REGIONAL_SURCHARGE = 1.1

SERVICES = {
    "openai": Service(
        "https://api.openai.com/v1",
        ("OPENAI_API_KEY",),
        address_variable="OPENAI_BASE_URL",
        catalogue="openai",
        token_limit="max_completion_tokens",
    ),
    "gemini": Service(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        catalogue="google",
        never_send=frozenset({"logprobs", "seed"}),
    ),
    "anthropic": Service(
        "https://api.anthropic.com/v1",
        ("ANTHROPIC_API_KEY",),
        catalogue="anthropic",
        never_send=frozenset({"logprobs", "seed"}),
        max_temperature=1,
    ),
    "openrouter": Service(
        "https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",), catalogue="openrouter"
    ),
    "huggingface": Service(
        "https://router.huggingface.co/v1", ("HF_TOKEN",), catalogue="huggingface"
    ),
    "ollama": Service(
        "http://localhost:11434/v1",
        ("OLLAMA_API_KEY",),
        needs_key=False,
        free=True,
        concurrency=1,
        own_server=True,
    ),
}


def find_service(provider: str, base_url: str | None) -> Service:
    """The provider's row, as it holds at the address that the user chose."""
    service = SERVICES[provider]
    base_url = base_url or os.environ.get(service.address_variable)
    if not base_url:
        return service
    address = base_url.strip().rstrip("/").removesuffix("/chat/completions")
    owner = _owner(_host(address))
    if owner == provider == "openai" and _host(address) != _host(service.address):
        return replace(service, address=address, surcharge=_REGIONAL_SURCHARGE)
    if owner == provider or (owner is None and service.free and _host(address) in _LOOPBACK):
        return replace(service, address=address)
    if owner:
        raise InputError(
            f"{address} belongs to {owner}, which must not be sent the key for {provider}.",
            f"Name the model {owner}:NAME, with no base URL.",
        )
    if provider == "openai":
        # Any compatible server: little of what is known of OpenAI's own holds there.
        return Service(address, service.key_variables, needs_key=False, own_server=True)
    if provider == "openrouter":
        # Its prices hold behind a proxy too, since each call names the most that it may cost.
        return replace(service, address=address, needs_key=False)
    return replace(service, address=address, needs_key=False, catalogue="", free=False)


def read_key(service: Service) -> str:
    for variable in service.key_variables:
        if key := os.environ.get(variable, "").strip():
            if not (key.isascii() and key.isprintable()):
                raise InputError(f"{variable} holds a character that no key has.", "Set it again.")
            return key
    if service.needs_key:
        raise InputError(
            f"There is no key for {service.address}.",
            f"Set the environment variable {service.key_variables[0]}.",
        )
    return ""


_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def _owner(host: str) -> str | None:
    for provider, service in SERVICES.items():
        if service.needs_key and f".{host}".endswith(f".{_host(service.address)}"):
            return provider
    return None


def _host(address: str) -> str:
    fix = "Write it like http://localhost:8000/v1."
    try:
        parts = urlsplit(address)
        parts.port  # noqa: B018 (raises where it is no port)
        host = (parts.hostname or "").encode("idna").decode().rstrip(".")
    except ValueError:
        raise InputError("The base URL is not a valid address.", fix) from None
    if parts.query.startswith("api-version="):
        raise InputError(
            "The base URL names an api-version, which only Azure's older API takes.",
            "Write it like https://RESOURCE.openai.azure.com/openai/v1, "
            "and name the model openai:DEPLOYMENT.",
        )
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise InputError(
            "The base URL holds a password or a query, which would be saved with the run.",
            f"{fix} Put a key in the provider's environment variable.",
        )
    if parts.scheme not in ("http", "https") or not host or not address.isprintable():
        raise InputError(f"The base URL {address!r} is not an http or https address.", fix)
    return host
