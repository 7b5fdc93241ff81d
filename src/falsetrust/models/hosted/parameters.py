"""A request as one server takes it, learning from what that server refuses."""

import hashlib
import os
import platform
import re
from collections.abc import Mapping
from itertools import combinations
from typing import Any

from falsetrust.models.chat import Abilities, has_closed_weights, is_served_by_openai
from falsetrust.models.hosted.faults import Fault, FaultKind
from falsetrust.models.hosted.services import Service
from falsetrust.models.pricing import Price
from falsetrust.records import Reply, Request

Body = dict[str, Any]

_FEW_ALTERNATIVES = 5
"""The most that every server with log-probabilities is known to allow."""
_OTHER_LIMIT = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_LONGEST_UNSTREAMED = 4096
"""Past this many tokens, a reply may take long enough for a gateway to drop a silent call."""
# Each is left out whole if the server names any part of it.
_EXTRAS: dict[str, Body] = {
    # vLLM and llama.cpp otherwise cut the distribution off at defaults of their own.
    "sampling": {"top_p": 1.0, "top_k": -1, "min_p": 0.0},
    "stream": {"stream": True, "stream_options": {"include_usage": True}},
    # A project's own setting may be a tier that costs twice the list price.
    "service_tier": {"service_tier": "default"},
    # With it, a block for suspected abuse falls on this user and not the whole organisation.
    "safety_identifier": {
        "safety_identifier": hashlib.sha256(
            os.fsencode(f"falsetrust {platform.node()} {os.path.expanduser('~')}")
        ).hexdigest()[:32]
    },
}
_UNSUPPORTED = re.compile(r"(?i)unsupported|not supported|unknown|unrecognized|not permitted")


class Parameters:
    def __init__(
        self, provider: str, service: Service, model: str, named: Abilities, effort: str | None
    ) -> None:
        self._effort = effort
        self._provider = provider
        self._service = service
        self._model = model
        self._fixed_temperature = not named.temperature
        self._logprobs_came: bool | None = None
        self.max_price: Price | None = None
        """The most that a router may pay the host that it picks."""
        self.refused = set(service.never_send)
        if not named.logprobs:
            self.refused.add("logprobs")
        if provider != "openai" or (service.own_server and not is_served_by_openai(model)):
            self.refused |= {"service_tier", "safety_identifier"}
        if provider != "openai" or not service.own_server or has_closed_weights(model):
            self.refused.add("sampling")

    @property
    def gives_logprobs(self) -> bool:
        return "logprobs" not in self.refused and self._logprobs_came is not False

    @property
    def takes_temperature(self) -> bool:
        # Some servers refuse zero alone.
        refused = {name for name in self.refused.copy() if name.startswith("temperature=")}
        return not self._fixed_temperature and refused <= {_key(0)}

    def learn(self, body: Body, reply: Reply) -> None:
        """Note a server that drops log-probabilities. They are still sent for, as it may vary."""
        if "logprobs" in body and reply.text and reply.finish in ("stop", "length"):
            self._logprobs_came = self._logprobs_came or bool(reply.tokens)

    def body(self, request: Request, most_tokens: int, also_refused: frozenset[str]) -> Body:
        refused = self.refused | also_refused
        limit = self._service.token_limit
        body: Body = {
            "model": self._model,
            "messages": messages_of(request),
            _OTHER_LIMIT[limit] if limit in refused else limit: most_tokens,
            **self._routing(request),
        }
        temperature = min(request.temperature, self._service.max_temperature or request.temperature)
        if not self._fixed_temperature and _key(temperature) not in refused:
            body["temperature"] = temperature
        if request.seed is not None and "seed" not in refused:
            body["seed"] = request.seed
        if request.logprobs and "logprobs" not in refused:
            body["logprobs"] = True
            if request.top_logprobs:
                most = _FEW_ALTERNATIVES if "top_logprobs" in refused else request.top_logprobs
                body["top_logprobs"] = min(request.top_logprobs, most)
        if self._effort and self._provider == "openrouter":
            body["reasoning"] = {"effort": self._effort}
        elif self._effort:
            body["reasoning_effort"] = self._effort
        if not body.get("temperature"):
            refused.add("sampling")
        if most_tokens <= _LONGEST_UNSTREAMED:
            refused.add("stream")
        for name, extra in _EXTRAS.items():
            if name not in refused:
                body |= extra
        return body

    def for_batch(self, body: Body, left_out: frozenset[str], *, in_file: bool) -> Body:
        """Without what only a live call takes. A file for an open model is not for OpenAI."""
        unwanted = {*_EXTRAS["stream"], *_EXTRAS["service_tier"]}
        if in_file and self._provider == "openai" and not has_closed_weights(self._model):
            unwanted |= _EXTRAS["safety_identifier"].keys()
            if body.get("temperature") and "sampling" not in left_out:
                body = body | _EXTRAS["sampling"]
        return {name: value for name, value in body.items() if name not in unwanted}

    def _routing(self, request: Request) -> Body:
        if self._provider == "huggingface" and self.max_price and ":" not in self._model:
            # It takes no highest price, but its cheapest host is no dearer than a listed one.
            return {"model": f"{self._model}:cheapest"} if self._service.catalogue else {}
        if self._provider != "openrouter":
            return {}
        # Otherwise it drops what the upstream provider lacks, without a word.
        routing: Body = {"require_parameters": True}
        if self.max_price:
            per_input, per_output = self.max_price.highest_rates(request)
            routing["max_price"] = {"prompt": per_input, "completion": per_output}
        return {"provider": routing}


def messages_of(request: Request) -> list[Body]:
    return [
        {"role": message.role, "content": message.content.encode(errors="replace").decode()}
        for message in request.messages
    ]


def with_extra(body: Mapping[str, Any], extra: Mapping[str, Any]) -> Body:
    """An object of `body` is only added to, since it may hold a limit on the price."""
    merged = dict(body)
    for name, value in extra.items():
        if not isinstance(body.get(name), dict):
            merged[name] = value
        elif isinstance(value, dict):
            merged[name] = with_extra(body[name], value)
    return merged


def limit_of(body: Body) -> int:
    return int(next(body[name] for name in _OTHER_LIMIT if name in body))


def named_refusal(fault: Fault, body: Body) -> str | None:
    """The parameter of `body` that the server's error complains of."""
    if fault.kind is not FaultKind.BAD_REQUEST:
        return None
    complaint = fault.complaint
    for name, extra in _EXTRAS.items():
        if extra.keys() <= body.keys() and re.search(rf"\b({'|'.join(extra)})(ing)?\b", complaint):
            return name
    if re.search(r"logprob|log prob", complaint) and "logprobs" in body:
        return "top_logprobs" if body.get("top_logprobs", 0) > _FEW_ALTERNATIVES else "logprobs"
    if re.search(r"(\b|_)seed\b", complaint) and "seed" in body:
        return "seed"
    if "temperature" in complaint and "temperature" in body:
        return _key(body["temperature"])
    if _UNSUPPORTED.search(complaint):
        return next((name for name in _OTHER_LIMIT if name in body and name in complaint), None)
    return None


def possible_refusals(body: Body) -> list[frozenset[str]]:
    """What to try without, where the server names nothing. Temperature is given up last."""
    minor: list[str] = [name for name in ("seed", "logprobs") if name in body]
    choices = [frozenset(names) for size in range(3) for names in combinations(minor, size)]
    if "temperature" in body:
        choices += [names | {_key(body["temperature"])} for names in choices]
    return choices[1:]


def _key(temperature: float) -> str:
    # A server may refuse one temperature and apply another.
    return f"temperature={temperature:g}"
