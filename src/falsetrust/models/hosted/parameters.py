"""A request as one server takes it, learning from what that server refuses."""

import re
from itertools import combinations
from typing import Any

from falsetrust.models.hosted.faults import Fault
from falsetrust.models.hosted.services import Service
from falsetrust.records import Request

Body = dict[str, Any]

_FEW_ALTERNATIVES = 5
"""The most that every server with log-probabilities is known to allow."""
_OTHER_LIMIT = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}
_ECHO = re.compile(r"""['"]input['"]:""")
_UNSUPPORTED = re.compile(r"(?i)unsupported|not supported|unknown|unrecognized|not permitted")


class Parameters:
    def __init__(self, service: Service, model: str) -> None:
        self._service = service
        self._model = model
        self.refused = set(service.never_send)
        if not service.gives_logprobs(model):
            self.refused.add("logprobs")

    def body(self, request: Request, also_refused: frozenset[str]) -> Body:
        refused = self.refused | also_refused
        limit = self._service.token_limit
        body: Body = {
            "model": self._model,
            "messages": [
                {"role": message.role, "content": message.content.encode(errors="replace").decode()}
                for message in request.messages
            ],
            _OTHER_LIMIT[limit] if limit in refused else limit: request.max_tokens,
            **self._service.extra_body,
        }
        temperature = min(request.temperature, self._service.max_temperature or request.temperature)
        if self._service.takes_temperature(self._model) and _key(temperature) not in refused:
            body["temperature"] = temperature
        if request.seed is not None and "seed" not in refused:
            body["seed"] = request.seed
        if request.logprobs and "logprobs" not in refused:
            body["logprobs"] = True
            if request.top_logprobs:
                most = _FEW_ALTERNATIVES if "top_logprobs" in refused else request.top_logprobs
                body["top_logprobs"] = min(request.top_logprobs, most)
        return body


def named_refusal(fault: Fault, body: Body) -> str | None:
    """The parameter of `body` that the server's error complains of."""
    # A validation error may echo the whole request, in which every parameter appears.
    complaint = f"{fault.parameter} {_ECHO.split(fault.message)[0]}".lower()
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
