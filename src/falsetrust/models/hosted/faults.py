"""Tell what a provider's error means: wait, give up the call, or stop the run."""

import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from enum import Enum, auto

from falsetrust.util.text import printable


class FaultKind(Enum):
    RATE_LIMIT = auto()
    TRANSIENT = auto()
    UNREACHABLE = auto()
    TIMED_OUT = auto()
    BAD_KEY = auto()
    BLOCKED = auto()
    QUOTA_SPENT = auto()
    NOT_FOUND = auto()
    NOT_CHAT = auto()
    TOO_DEAR = auto()
    REDIRECT = auto()
    FILTERED = auto()
    LIMIT_SPENT = auto()
    TOO_LONG = auto()
    BAD_REQUEST = auto()


@dataclass
class Fault(Exception):
    kind: FaultKind
    message: str
    retry_after: float | None = None
    parameter: str = ""
    """The one at fault, where the provider says."""
    maybe_billed: bool = False
    """The model may have worked on the call before it failed."""

    @property
    def complaint(self) -> str:
        return _without_echo(f"{self.parameter} {self.message}").lower()

    @property
    def brief(self) -> str:
        return printable(" ".join(self.message.split())[:400])


def _pattern(*alternatives: str) -> re.Pattern[str]:
    return re.compile("|".join(alternatives), re.IGNORECASE)


_BAD_KEY = _pattern(r"api[ _]key[ _](not valid|invalid|expired)", r"(invalid|valid)[ _]api[ _]key")
_DAILY = _pattern(r"per[ _-]?day", "daily", r"\blimit: 0\b")
_BRIEF = _pattern(r"per[ _-]?(min|sec)", "retryDelay")
_NO_CREDIT = _pattern(
    r"insufficient[ _](quota|credit|balance|funds)", r"credit[ _]balance", r"(spend|usage)[ _]limit"
)
_SPENT = _pattern("credit", "monthly", "current quota", r"quota\b.{0,20}(spent|exhausted|used up)")
_FILTERED = _pattern(r"content[ _](filter|policy|management)", "flagged", "moderation")
_TOO_LONG = _pattern(
    r"context[ _](length|window|size)", r"(prompt|input|request)( is)? too (long|large)"
)
_NO_MODEL = _pattern(
    r"model_(not_found|not_supported|decommissioned)",
    "not a valid model",
    r"(invalid|unknown) model",
    "is pinned to",
    r"\bmodel \S+ (has been|was|is) (decommissioned|deprecated|retired|shut down|no longer)",
)
_NOT_CHAT = _pattern(
    r"v1/responses", r"responses api", "not a chat model", r"not supported in the v1/chat"
)
_CYBER = _pattern("cyber_policy", r"cyber ?(security)? (activity|risk|polic)")
_BLOCKED = _pattern(
    r"\b(account|organi[sz]ation|project|resource|key|access|identifier)\b[^.]{0,60}"
    r"\b(been|was|is) (\w+ly )?"
    r"(suspended|deactivated|disabled|blocked|banned|revoked|terminated|flagged|restricted)",
    r"(account|access|organization|user|identifier)[ _]"
    r"(suspended|deactivated|blocked|banned|terminated|flagged)",
    r"temporarily (blocked|limited|restricted|suspended|revoked)",
    r"(unusual|suspicious) activity",
    r"(location|country|region|territory)( is)? not supported",
    "unsupported_country",
    "failed_precondition",
    r"must be verified to use",
    r"billing[ _](is )?(not[ _]active|hard[ _]limit)",
)
_LIMIT_SPENT = _pattern(r"could not finish the message", r"output limit was reached")
_LOGPROBS = _pattern(r"log ?prob")
_TOO_DEAR = _pattern(r"satisfy the max price")
# A validation error may echo the whole request, in which any word can appear.
_ECHO = re.compile(r"""['"]input['"]:""")
_UNROUTABLE = _pattern(r"no endpoints found that (can handle|support)")
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')


def read_fault(status: int, body: str, headers: Mapping[str, str]) -> Fault:
    """Classify an error response. With status 200, the code in the body stands for it."""
    error = _error_object(body)
    if accepted := status == 200:
        code = str(error.get("code"))
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else _status_of(code, error)
    wait = _retry_after(headers, body)
    said = str(error.get("message") or error.get("detail") or body or "no message")
    cause = _upstream_error(error)
    if cause:
        said = f"{said}: {cause.get('message') or cause}"
    names = [each.get(name) or "" for each in (error, cause) for name in ("code", "type", "status")]
    kind = _kind(status, body, _without_echo(f"{names} {said}"), wait)
    parameter = str(error.get("param") or cause.get("param") or "")
    return Fault(
        kind, f"{status}: {said}", wait, parameter, accepted and kind is FaultKind.TRANSIENT
    )


def refuses_unnamed_parameter(fault: Fault) -> bool:
    """OpenRouter says only that no upstream provider takes all the parameters."""
    return bool(_UNROUTABLE.search(fault.message))


def _kind(status: int, body: str, said: str, wait: float | None) -> FaultKind:
    """`said` is the server's own words, without what `body` may quote of the prompt."""
    if _CYBER.search(said):
        return FaultKind.BLOCKED
    if _LIMIT_SPENT.search(said):
        return FaultKind.LIMIT_SPENT
    if 300 <= status < 400:
        return FaultKind.REDIRECT
    if (status >= 500 and status != 501) or status in (408, 409):
        return FaultKind.TRANSIENT
    if status == 402:
        return FaultKind.QUOTA_SPENT if wait is None else FaultKind.RATE_LIMIT
    if _NO_CREDIT.search(body):
        return FaultKind.QUOTA_SPENT
    if status == 413 or _TOO_LONG.search(body):
        return FaultKind.TOO_LONG
    if status == 429:
        # Gemini words a limit per minute just as OpenAI words an empty account.
        spent = _DAILY.search(body) or (_SPENT.search(body) and not _BRIEF.search(body))
        return FaultKind.QUOTA_SPENT if spent else FaultKind.RATE_LIMIT
    if status == 451 or _BLOCKED.search(said):
        return FaultKind.BLOCKED
    if status in (400, 403) and _FILTERED.search(said):
        return FaultKind.FILTERED
    if status == 403 and _LOGPROBS.search(said):
        return FaultKind.BAD_REQUEST
    if _TOO_DEAR.search(said):
        return FaultKind.TOO_DEAR
    if _NOT_CHAT.search(said):
        return FaultKind.NOT_CHAT
    if status != 401 and _NO_MODEL.search(said):
        return FaultKind.NOT_FOUND
    if status in (401, 403) or _BAD_KEY.search(body):
        return FaultKind.BAD_KEY
    if status in (404, 405, 410, 501) and not _UNROUTABLE.search(body):
        return FaultKind.NOT_FOUND
    return FaultKind.BAD_REQUEST


def _without_echo(text: str) -> str:
    return _ECHO.split(text)[0]


def _upstream_error(error: dict[str, object]) -> dict[str, object]:
    """OpenRouter wraps a host's error in "Provider returned error"."""
    match error:
        case {"metadata": {"raw": raw}} if raw:
            text = raw if isinstance(raw, str) else json.dumps(raw)
            return _error_object(text) or {"message": text}
    return {}


def _status_of(code: str, error: dict[str, object]) -> int:
    names = f"{code} {error.get('type')}"
    for word, status in (
        ("rate_limit", 429),
        ("quota", 429),
        ("api_key", 401),
        ("authentication", 401),
        ("invalid_request", 400),
        ("content_filter", 400),
        ("context_length", 400),
        ("model_not_found", 404),
    ):
        if word in names:
            return status
    return 502


def _error_object(body: str) -> dict[str, object]:
    try:
        document = json.loads(body)
    except ValueError:
        return {}
    match document:
        case {"error": error} | [{"error": error}, *_] | {"choices": [{"error": error}, *_]}:
            return error if isinstance(error, dict) else {"message": error}
    return document if isinstance(document, dict) else {}


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        value = headers.get(name, "")
        try:
            if 0 <= float(value) < math.inf:
                return float(value) * unit
        except ValueError:
            if date := parsedate_tz(value):
                return max(0, mktime_tz(date) - time.time())
    delay = _RETRY_DELAY.search(body)
    return float(delay[1]) if delay else None
