"""What a server takes: how many tokens, and how many calls at once and when.

It is learnt from the server's refusals, and from prompts that it cut.
"""

import copy
import math
import re
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from falsetrust.errors import CallFailed, FalsetrustError
from falsetrust.models.hosted.faults import Fault
from falsetrust.models.pricing import estimate_tokens
from falsetrust.records import Reply, Request

_LEAST_LIMIT = 256
"""A reply with less room than this is not worth asking for."""
_TEMPLATE_TOKENS = 256

_WINDOW = re.compile(
    r"(?:maximum context length (?:is|of)|max_model_len=(?:max_total_tokens=)?"
    r"|context (?:window|size|length)(?: is| of|:)? \(?|context limit: \d+ \+ \d+ >"
    r"|\+ `?max_new_tokens`? must be <=|\(tpm\): limit) ?(\d+)"
)
# vLLM's "at least N input tokens" is only the least count that would not fit.
_PROMPT = re.compile(
    r"(?<!at least )\b(\d+) (?:in the messages|in your prompt|of text input|input tokens"
    r"|tokens from the input|`inputs` tokens)|(?:resulted in|context limit:) (\d+)"
)
_NAMES_LIMIT = re.compile(
    r"max_?(completion_|new_|output_?)?tokens|max(imum)? (number of )?(output |completion )?tokens"
    r"|(output|completion) tokens"
)
_TOO_HIGH = re.compile(
    r"too (large|high|big)|exceed|at most|(less|greater|more|larger) than"
    r"|range|between|maximum|[<>]"
)
_NUMBER = re.compile(r"(?<![\w.-])(\d+)(?![\w-]|\.\d)( \(exclusive)?")
# Tokenizers split text into about these pieces first, and no token spans two of them.
_PIECE = re.compile(r"[^\r\n\w]?[^\W\d]+|\d{1,3}| ?[^\s\w]+[\r\n]*|\s+")
_SMALLEST_WINDOW = 2048
_KEPT_TOKENS = 4
_SURELY_CUT = 0.7

_CUT = 0.7
_GROWTH_PER_SUCCESS = 0.2


class TokenLimits:
    """The highest token limit that one model takes, alone and together with a prompt."""

    def __init__(self, output: int | None) -> None:
        self.output = output
        self.window: int | None = None

    def first(self, request: Request) -> int:
        """The limit to try first."""
        limit = min(request.max_tokens, self.output or request.max_tokens)
        # A long prompt's size is too uncertain: the server will say what room it leaves.
        if self.window and (prompt := _likely_tokens(request)) < self.window / 4:
            return min(limit, self.window - prompt)
        return limit

    def lower(self, fault: Fault, request: Request, limit: int) -> int | None:
        """The limit to try after `fault`. None if a lower one will not help."""
        # Without the status before it, and without the commas in its numbers.
        said = re.sub(r"\b[45]\d\d: |(?<=\d),(?=\d{3}\b)", "", fault.complaint)
        if window := _WINDOW.search(said):
            self.window = int(window[1])
            if counted := _PROMPT.search(said):
                prompt = int(counted[1] or counted[2])
            else:
                prompt = max(_likely_tokens(request), (self.window - limit) * 9 // 8)
            lower = self.window - prompt
            # A server's count can be a rough one, which changes from one try to the next.
            lower = lower if lower < limit else limit * 7 // 8
            return lower if lower >= _LEAST_LIMIT else None
        if not (_NAMES_LIMIT.search(said) and _TOO_HIGH.search(said)):
            return None
        numbers = [int(number) - bool(exclusive) for number, exclusive in _NUMBER.findall(said)]
        if allowed := [number for number in numbers if _LEAST_LIMIT <= number < limit]:
            if not re.search(r"prompt|\binput tokens|remaining", said):
                self.output = max(allowed)
            return max(allowed)
        return limit // 2 if limit // 2 >= _LEAST_LIMIT else None


class Truncation:
    """Notices a server that drops part of a prompt and answers anyway, as Ollama does."""

    def __init__(self, spec: str, loaded_window: Callable[[], int | None] | None) -> None:
        self._spec = spec
        self._loaded_window = loaded_window
        self._most_read = 0
        self._window_at_most: int | None = None

    def check_prompt(self, request: Request) -> None:
        """Refuse a prompt that this server is known to cut."""
        if self._window_at_most and _least_tokens(request) > self._window_at_most:
            raise self._failure(f"has a window of at most {self._window_at_most:,} tokens", request)

    def check_reply(self, request: Request, reply: Reply) -> None:
        """Refuse a reply that was written without the whole prompt in view."""
        least, read = _least_tokens(request), reply.input_tokens or 0
        if (reply.cached_tokens or 0) > read:
            read += reply.cached_tokens or 0
        used = max(least, read) + (reply.output_tokens or 0)
        may_have_filled = used >= _SMALLEST_WINDOW and not reply.batched
        window = self._loaded_window() if self._loaded_window and may_have_filled else None
        self._window_at_most = window or self._window_at_most
        if self._was_cut(least, read):
            # Ollama keeps either a whole window or half of one.
            self._window_at_most = window or 2 * read
            raise self._failure(f"read only {read:,} tokens", request)
        if window and used >= window:
            # To go on writing, it drops the start of the prompt.
            raise self._failure(f"filled its window of {window:,} tokens", request, reply)
        self._most_read = max(self._most_read, read)

    def _was_cut(self, least: int, read: int) -> bool:
        # A lower count is no window's: it is what a cache had not seen, or no real count.
        if read < _SMALLEST_WINDOW // 2 or least <= 1.05 * read:
            return False
        if abs(read - 2 ** round(math.log2(read))) <= _KEPT_TOKENS:
            # Just the size of a usual window, or of half of one.
            return True
        # After a prompt of this size was read whole, a low count can only come from a cache.
        return max(read, self._most_read) < _SURELY_CUT * least

    def _failure(self, what: str, request: Request, reply: Reply | None = None) -> CallFailed:
        size = _likely_tokens(request) + ((reply.output_tokens or 0) if reply else 0)
        enough = 2 ** (_likely_tokens(request) * 5 // 4 + request.max_tokens).bit_length()
        return CallFailed(
            f"{self._spec} {what}, which cuts a call of about {size:,} tokens.",
            f"Raise the server's context window (for Ollama, start it with OLLAMA_CONTEXT_LENGTH="
            f"{enough}, or set num_ctx in a Modelfile), or lower --context-tokens.",
        )


def _likely_tokens(request: Request) -> int:
    return _TEMPLATE_TOKENS + sum(estimate_tokens(each.content) for each in request.messages)


def _least_tokens(request: Request) -> int:
    """A count that errs low."""
    return sum(
        min(estimate_tokens(each.content), len(_PIECE.findall(each.content)))
        for each in request.messages
    )


class Throttle:
    """Lets fewer calls through after a rate limit, and more again as calls succeed."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._limit = float(most)
        self._in_flight = 0
        self._paused_until = self._last_cut = 0.0
        self._changed = threading.Condition()
        self._halted = threading.Event()
        self._cause: FalsetrustError | None = None
        self.last_success: float | None = None

    @contextmanager
    def slot(self) -> Iterator[None]:
        with self._changed:
            while True:
                self._raise_if_halted()
                pause = self._paused_until - time.monotonic()
                if pause <= 0 and self._in_flight < int(self._limit):
                    break
                self._changed.wait(pause if pause > 0 else None)
            self._in_flight += 1
        try:
            yield
        finally:
            with self._changed:
                self._in_flight -= 1
                self._changed.notify_all()

    def succeeded(self) -> None:
        with self._changed:
            self.last_success = time.monotonic()
            self._limit = min(self._most, self._limit + _GROWTH_PER_SUCCESS)
            self._changed.notify()

    def rate_limited(self, sent_at: float, pause: float) -> None:
        """Slow down, and hold every call back for `pause` seconds."""
        with self._changed:
            now = time.monotonic()
            self._paused_until = max(self._paused_until, now + pause)
            # Calls that were in flight together count as one sign of too much.
            if sent_at > self._last_cut:
                self._limit = max(1, self._limit * _CUT)
                self._last_cut = now

    def sleep(self, seconds: float) -> None:
        self._halted.wait(seconds)
        self._raise_if_halted()

    def halt(self, cause: FalsetrustError) -> None:
        """Make waiting and later calls raise the first `cause` given."""
        with self._changed:
            self._cause = self._cause or cause
            self._halted.set()
            self._changed.notify_all()

    def _raise_if_halted(self) -> None:
        if self._cause:
            raise copy.copy(self._cause)
