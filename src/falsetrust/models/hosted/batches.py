"""The batch APIs of OpenAI, Anthropic and Gemini, and OpenAI's format for files of calls."""

import json
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import quote

from falsetrust.errors import FalsetrustError, InputError, Stopped
from falsetrust.models.chat import Ended, Result
from falsetrust.models.hosted.dialects import CHAT, Dialect
from falsetrust.models.hosted.faults import Fault, FaultKind
from falsetrust.models.hosted.parameters import Body

if TYPE_CHECKING:
    from falsetrust.models.hosted.model import RetryPolicy
    from falsetrust.models.hosted.transport import Transport

T = TypeVar("T")

_PASSING = (FaultKind.TRANSIENT, FaultKind.UNREACHABLE, FaultKind.TIMED_OUT, FaultKind.RATE_LIMIT)
_CLOCK_SLACK = 24 * 3600
"""How far this machine's clock may be from the provider's."""
_NO_ANSWER = 500


def request_line(custom_id: str, body: Body, dialect: Dialect = CHAT) -> str:
    line = {"custom_id": custom_id, "method": "POST", "url": f"/v1{dialect.path}", "body": body}
    return json.dumps(line)


def read_result(line: str | bytes) -> tuple[str, Result]:
    """A line of OpenAI's or vLLM's output. Raises ValueError for any other."""
    match json.loads(line):
        case {"custom_id": str(custom_id)} as found if "response" in found or "error" in found:
            response, error = found.get("response"), found.get("error")
        case _:
            raise ValueError("it lacks a custom_id with a response or an error")
    response = response if isinstance(response, dict) else {}
    status = response.get("status_code")
    if not error:
        body = response.get("body")
        usual = 200 if body else _NO_ANSWER
        return custom_id, Result(status if body and isinstance(status, int) else usual, _text(body))
    # vLLM's is a whole error response, or plain text.
    error = error.get("error", error) if isinstance(error, dict) else error
    failed = status if isinstance(status, int) and status >= 400 else _NO_ANSWER
    return custom_id, Result(failed, _text({"error": error}))


def _text(document: object) -> str:
    return json.dumps(document, sort_keys=True)


class HostedBatches:
    """What the three APIs share. See `falsetrust.models.chat.BatchApi`."""

    most_lines: int
    most_bytes: int
    finds_by_name = True

    def __init__(
        self,
        transport: "Transport",
        model: str,
        dialect: Dialect,
        retries: "RetryPolicy",
        give_up: Callable[[Fault], FalsetrustError],
    ) -> None:
        self._transport = transport
        self._model = model
        self._dialect = dialect
        self._retries = retries
        self._give_up = give_up

    def _get(self, path: str) -> Any:
        return json.loads(self._download(path))

    def _download(self, path: str) -> str:
        return self._retried(lambda: self._exchange("get", path), _PASSING)

    def _exchange(self, method: str, path: str, **content: Any) -> str:
        return self._transport.exchange(self._dialect.sdk, method, path, **content)

    def _create(self, path: str, content: str, id_field: str = "id") -> str | None:
        """Sent again only after a refusal, since any other fault may hide a batch."""

        def create() -> str | None:
            try:
                answer = self._exchange("post", path, content=content.encode())
                return str(json.loads(answer)[id_field])
            except (ValueError, LookupError, TypeError):
                return None
            except Fault as fault:
                if fault.kind in (FaultKind.TRANSIENT, FaultKind.TIMED_OUT):
                    return None
                raise

        return self._retried(create, (FaultKind.RATE_LIMIT, FaultKind.UNREACHABLE))

    def _retried(self, attempt: Callable[[], T], passing: Collection[FaultKind]) -> T:
        policy, failures = self._retries, 0
        while True:
            try:
                return attempt()
            except Fault as fault:
                wait = min(policy.first_wait * 2**failures, policy.longest_wait)
                wait, failures = max(wait, fault.retry_after or 0), failures + 1
                hopeless = failures >= policy.attempts or wait > policy.rate_limit_seconds
                if fault.kind not in passing or hopeless:
                    raise self._error(fault) from None
            time.sleep(wait)

    def _error(self, fault: Fault) -> FalsetrustError:
        if fault.kind in (FaultKind.NOT_FOUND, FaultKind.BAD_REQUEST, FaultKind.TOO_LONG):
            return InputError(
                f"The batch API refused a request for {self._model} ({fault.brief}).",
                "Check the model's name, and that the key is the one that sent any earlier batch. "
                "For a server with no batch API, such as vLLM, use --batch-files.",
            )
        return self._give_up(fault)

    @contextmanager
    def _understanding(self) -> Iterator[None]:
        try:
            yield
        except FalsetrustError:
            raise
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Stopped(
                f"The batch API's answer for {self._model} could not be read.",
                "Run the same command to ask again. No batch is sent twice.",
            ) from None


class OpenAIBatches(HostedBatches):
    most_lines = 50_000
    most_bytes = 199_000_000

    def line(self, custom_id: str, body: Body) -> str:
        return request_line(custom_id, body, self._dialect)

    def prepare(self, name: str, lines: Sequence[str]) -> Callable[[], str | None]:
        file = (f"{name}.jsonl", "".join(f"{line}\n" for line in lines).encode())
        form = {"body": {"purpose": "batch"}, "files": [("file", file)]}
        with self._understanding():
            uploaded = self._retried(lambda: self._exchange("post", "/files", **form), _PASSING)
            stored = json.loads(uploaded)
            # Azure takes no batch until it has checked the file.
            while stored.get("status") in ("pending", "running"):
                time.sleep(self._retries.first_wait * 4)
                stored = self._get(f"/files/{quote(stored['id'], safe='')}")
            batch = {
                "input_file_id": stored["id"],
                "endpoint": f"/v1{self._dialect.path}",
                "completion_window": "24h",
                "metadata": {"falsetrust": name},
            }
        return lambda: self._create("/batches", json.dumps(batch))

    def find(self, name: str, size: int, since: float) -> list[str]:
        with self._understanding():
            for batch in _newest_first(self._get, "/batches?limit=100", "after"):
                if (batch.get("metadata") or {}).get("falsetrust") == name:
                    return [batch["id"]]
                if batch["created_at"] < since - _CLOCK_SLACK:
                    break
        return []

    def poll(self, batch_id: str) -> Ended | None:
        with self._understanding():
            batch = self._get(f"/batches/{quote(batch_id, safe='')}")
            if batch["status"] not in ("completed", "expired", "cancelled", "failed"):
                return None
            files = filter(None, (batch.get("output_file_id"), batch.get("error_file_id")))
            texts = (self._download(f"/files/{quote(file, safe='')}/content") for file in files)
            results = dict(read_result(line) for text in texts for line in _lines(text))
            if batch["status"] != "failed":
                return Ended(results, cancelled=batch["status"] == "cancelled")
            error = ((batch.get("errors") or {}).get("data") or [{}])[0]
            too_large = error.get("code") == "token_limit_exceeded"
            return Ended(results, error.get("message") or "no reason was given", too_large)


class AnthropicBatches(HostedBatches):
    most_lines = 100_000
    most_bytes = 255_000_000
    finds_by_name = False

    def line(self, custom_id: str, body: Body) -> str:
        return json.dumps({"custom_id": custom_id, "params": body})

    def prepare(self, name: str, lines: Sequence[str]) -> Callable[[], str | None]:
        return lambda: self._create("/messages/batches", f'{{"requests": [{",".join(lines)}]}}')

    def find(self, name: str, size: int, since: float) -> list[str]:
        """A batch here has no name, so any recent one of the same size may be it."""
        found = []
        with self._understanding():
            for batch in _newest_first(self._get, "/messages/batches?limit=100", "after_id"):
                if datetime.fromisoformat(batch["created_at"]).timestamp() < since - _CLOCK_SLACK:
                    break
                if sum(batch["request_counts"].values()) == size:
                    found.append(batch["id"])
        return found

    def poll(self, batch_id: str) -> Ended | None:
        path = f"/messages/batches/{quote(batch_id, safe='')}"
        with self._understanding():
            batch = self._get(path)
            if batch["processing_status"] != "ended":
                return None
            # Not from its `results_url`: the key goes only to the address that the user named.
            lines = map(json.loads, _lines(self._download(f"{path}/results")))
            results = {line["custom_id"]: self._result(line["result"]) for line in lines}
            return Ended(results, cancelled=bool(batch.get("cancel_initiated_at")))

    def _result(self, result: dict[str, Any]) -> Result:
        if result["type"] == "succeeded":
            return Result(200, _text(result["message"]))
        error = result.get("error") or {"message": result["type"]}
        error = error.get("error", error)
        statuses = {
            "invalid_request_error": 400,
            "authentication_error": 401,
            "billing_error": 402,
            "permission_error": 403,
            "not_found_error": 404,
        }
        return Result(statuses.get(error.get("type"), _NO_ANSWER), _text({"error": error}))


class GeminiBatches(HostedBatches):
    """With the requests in the call that makes the batch, so that nothing is uploaded."""

    most_lines = 50_000
    most_bytes = 19_000_000

    def line(self, custom_id: str, body: Body) -> str:
        return json.dumps({"request": body, "metadata": {"key": custom_id}})

    def prepare(self, name: str, lines: Sequence[str]) -> Callable[[], str | None]:
        requests = f'{{"requests": {{"requests": [{",".join(lines)}]}}}}'
        batch = f'{{"batch": {{"displayName": "{name}", "inputConfig": {requests}}}}}'
        path = f"/models/{quote(self._model.removeprefix('models/'))}:batchGenerateContent"
        return lambda: self._create(path, batch, "name")

    def find(self, name: str, size: int, since: float) -> list[str]:
        token = ""
        with self._understanding():
            while True:
                page = self._get(f"/batches?pageSize=100{token and '&pageToken='}{quote(token)}")
                for batch in page.get("operations") or ():
                    if batch["metadata"].get("displayName") == name:
                        return [batch["name"]]
                if not (token := page.get("nextPageToken", "")):
                    return []

    def poll(self, batch_id: str) -> Ended | None:
        with self._understanding():
            job = self._get(f"/batches/{quote(batch_id.removeprefix('batches/'), safe='')}")
            state = job["metadata"]["state"].rpartition("_")[2]
            if state == "FAILED":
                return Ended({}, (job.get("error") or {}).get("message") or "no reason was given")
            if state in ("EXPIRED", "CANCELLED"):
                return Ended({}, cancelled=state == "CANCELLED")
            if state != "SUCCEEDED":
                return None
            output = job["metadata"].get("output") or job["response"]
            lines = output["inlinedResponses"]["inlinedResponses"]
            return Ended({line["metadata"]["key"]: self._result(line) for line in lines})

    def _result(self, line: dict[str, Any]) -> Result:
        if not (error := line.get("error")):
            return Result(200, _text(line["response"]))
        # The codes of google.rpc.Status.
        statuses = {3: 400, 400: 400, 5: 404, 7: 403, 16: 401}
        return Result(statuses.get(error.get("code"), _NO_ANSWER), _text({"error": error}))

    def _exchange(self, method: str, path: str, **content: Any) -> str:
        return self._transport.exchange_with_gemini(method, path, **content)


BATCH_APIS: dict[str, type[OpenAIBatches | AnthropicBatches | GeminiBatches]] = {
    "openai": OpenAIBatches,
    "anthropic": AnthropicBatches,
    "gemini": GeminiBatches,
}


def _newest_first(get: Callable[[str], Any], path: str, cursor: str) -> Iterator[dict[str, Any]]:
    page = get(path)
    yield from page["data"]
    while page.get("has_more") and page["data"]:
        page = get(f"{path}&{cursor}={quote(page['data'][-1]['id'])}")
        yield from page["data"]


def _lines(text: str) -> Iterable[str]:
    # JSON may hold other characters at which `splitlines` would split.
    return filter(str.strip, text.split("\n"))
