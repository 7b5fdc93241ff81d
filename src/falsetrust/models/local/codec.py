"""Messages to token ids, and drawn ids back to text."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from jinja2 import TemplateError

from falsetrust.errors import CallFailed
from falsetrust.models.local.checkpoint import first_line
from falsetrust.models.local.draft import Drawn
from falsetrust.reasoning import MARKERS, split_reasoning
from falsetrust.records import Message, Token


class Codec:
    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        controls = [
            re.escape(token.content)
            for token in tokenizer.added_tokens_decoder.values()
            if token.special and len(token.content) > 1
        ]
        self._unspoken = {
            id_
            for id_, token in tokenizer.added_tokens_decoder.items()
            if token.special and token.content not in MARKERS
        }
        self._control = re.compile("|".join(controls) or "(?!)")

    def encode(self, messages: Sequence[Message]) -> tuple[int, ...]:
        chat = [{"role": each.role, "content": self._as_text(each.content)} for each in messages]
        try:
            text = self._tokenizer.apply_chat_template(
                chat, add_generation_prompt=True, tokenize=False
            )
        except TemplateError as error:
            raise CallFailed(f"The chat template refused the call ({first_line(error)}).") from None
        return tuple(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def opened_reasoning(self, prompt: Sequence[int]) -> str:
        """The tag with which the template began the model's reasoning, if it did."""
        tail = self._tokenizer.decode(prompt[-16:]).rstrip()
        tags = (marker for marker in MARKERS if tail.endswith(marker))
        return next((tag for tag in tags if not split_reasoning(f"{tag}x")[1]), "")

    def tokens(self, drawn: Sequence[Drawn]) -> tuple[Token, ...]:
        pieces = self._pieces([token.id for token in drawn])
        return tuple(
            Token(piece, token.logprob, tuple(self._alternatives(token, piece)))
            for piece, token in zip(pieces, drawn, strict=True)
        )

    def _alternatives(self, token: Drawn, piece: str) -> Iterator[tuple[str, float]]:
        for other, logprob in token.alternatives:
            yield piece if other == token.id else self._decode([other]), logprob

    def _pieces(self, ids: list[int]) -> Iterator[str]:
        """What each token adds. Spaces depend on the token before, and characters span tokens."""
        start = read = 0
        for end in range(1, len(ids) + 1):
            text = self._decode(ids[start:end])
            if text.endswith("\ufffd") and end < len(ids):
                yield ""
            else:
                yield text[len(self._decode(ids[start:read])) :]
                start, read = read, end

    def _decode(self, ids: list[int]) -> str:
        spoken = [id_ for id_ in ids if id_ not in self._unspoken]
        text: str = self._tokenizer.decode(spoken, clean_up_tokenization_spaces=False)
        return text

    def _as_text(self, content: str) -> str:
        # A zero-width space keeps code that spells a control token from ending the user's turn.
        content = content.encode(errors="replace").decode()
        return self._control.sub(lambda found: f"{found[0][0]}\u200b{found[0][1:]}", content)
