"""Tell what a provider's error means: wait, give up the call, or stop the run."""

import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from enum import Enum, auto


class Kind(Enum):
    RATE_LIMIT = auto()
    PASSING = auto()
    UNREACHABLE = auto()
    BAD_KEY = auto()
    QUOTA_SPENT = auto()
    NOT_FOUND = auto()
    REDIRECT = auto()
    FILTERED = auto()
    TOO_LONG = auto()
    BAD_REQUEST = auto()


@dataclass
class Fault(Exception):
    kind: Kind
    message: str
    retry_after: float | None = None
    parameter: str = ""
    """The one at fault, where the provider says."""
    maybe_billed: bool = False
    """The model may have worked on the call before it failed."""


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
    r"model_not_(found|supported)", "not a valid model", r"(invalid|unknown) model", "is pinned to"
)
_UNROUTABLE = _pattern(r"no endpoints found that (can handle|support)")
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')


def read_fault(status: int, body: str, headers: Mapping[str, str]) -> Fault:
    """Classify an error response. With status 200, the code in the body stands for it."""
    error = _error_object(body)
    if accepted := status == 200:
        code = str(error.get("code"))
        status = int(code) if re.fullmatch(r"[45]\d\d", code) else _status_of(code, error)
    wait = _retry_after(headers, body)
    message = f"{status}: {error.get('message') or error.get('detail') or body or 'no message'}"
    kind = _kind(status, body, wait)
    parameter = str(error.get("param") or "")
    return Fault(kind, message, wait, parameter, accepted and kind is Kind.PASSING)


def refuses_unnamed_parameter(fault: Fault) -> bool:
    """OpenRouter says only that no upstream provider takes all the parameters."""
    return bool(_UNROUTABLE.search(fault.message))


def _kind(status: int, body: str, wait: float | None) -> Kind:
    if 300 <= status < 400:
        return Kind.REDIRECT
    if status >= 500 or status in (408, 409):
        return Kind.PASSING
    if status == 402:
        return Kind.QUOTA_SPENT if wait is None else Kind.RATE_LIMIT
    if _NO_CREDIT.search(body):
        return Kind.QUOTA_SPENT
    if status == 413 or _TOO_LONG.search(body):
        return Kind.TOO_LONG
    if status == 429:
        # Gemini words a limit per minute just as OpenAI words an empty account.
        spent = _DAILY.search(body) or (_SPENT.search(body) and not _BRIEF.search(body))
        return Kind.QUOTA_SPENT if spent else Kind.RATE_LIMIT
    if status in (400, 403) and _FILTERED.search(body):
        return Kind.FILTERED
    if status in (401, 403) or _BAD_KEY.search(body):
        return Kind.BAD_KEY
    if (status in (404, 405) and not _UNROUTABLE.search(body)) or _NO_MODEL.search(body):
        return Kind.NOT_FOUND
    return Kind.BAD_REQUEST


def _status_of(code: str, error: dict[str, object]) -> int:
    names = f"{code} {error.get('type')}"
    for word, status in (
        ("rate_limit", 429),
        ("quota", 429),
        ("api_key", 401),
        ("authentication", 401),
        ("invalid_request", 400),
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
