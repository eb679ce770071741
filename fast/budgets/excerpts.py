"""Reading a bounded part of a text, whether the text is a str, holds surrogates or is bytes.

A place is an index into the text as the caller gave it.
"""

from __future__ import annotations

import codecs
import re
from typing import Any

from fast.batches import packing
from fast.kernel.text.joining import joined
from reference.contract.arguments import Text, mend_surrogates
from reference.contract.errors import NotUtf8Error, not_text

Span = tuple[int, int, int]  # where a chunk starts and ends, and its tokens

_PAIR = "[\ud800-\udbff][\udc00-\udfff]"
_COPIED_AT_ONCE = 1 << 20


def sliceable(text: object, row: int = 0) -> Any:
    """The text, in a form whose items are characters or single bytes."""
    if not isinstance(text, Text):
        raise not_text(text, row)
    return packing.byte_view(text) if isinstance(text, memoryview) else text


def character_start(text: Any, at: int) -> int:
    """The first place from `at` that is not inside a character."""
    if isinstance(text, str):
        return packing.whole_pair_end(text, at) if at else 0
    stop = min(at + 3, len(text))
    while 0 < at < stop and text[at] & 0xC0 == 0x80:
        at += 1
    return at


def part_of(text: Any, *spans: tuple[int, int]) -> Any:
    """The text in some spans, end to end. Other threads run while a huge part is copied."""
    if spans == ((0, len(text)),):
        return text
    if isinstance(text, str):
        if len(spans) == 1 and len(text) <= _COPIED_AT_ONCE:
            return text[spans[0][0] : spans[0][1]]
        return joined(
            text[at : min(at + _COPIED_AT_ONCE, end)]
            for start, end in spans
            for at in range(start, end, _COPIED_AT_ONCE)
        )
    if len(spans) == 1 and not isinstance(text, bytes):
        return text[spans[0][0] : spans[0][1]]
    parts = (
        bytes(text[at : min(at + _COPIED_AT_ONCE, end)])
        for start, end in spans
        for at in range(start, end, _COPIED_AT_ONCE)
    )
    whole = b"".join(parts)  # which releases the GIL
    return whole if isinstance(text, bytes) else type(text)(whole)


class Excerpt:
    """About `text[start:end]`, as characters and as UTF-8. It holds no part of a character."""

    def __init__(self, text: Any, start: int, end: int) -> None:
        self._is_str = isinstance(text, str)
        self.start = start
        self.end = min(character_start(text, end), len(text))
        self.is_last = self.end == len(text)
        self._source = text[start : self.end]
        if self._is_str:
            self.text: str = self._source
            try:
                self.data = self.text.encode()
            except UnicodeEncodeError:
                self.text = mend_surrogates(self.text)
                self.data = self.text.encode()
            return
        self.data = bytes(self._source)
        try:
            self.text, _ = codecs.utf_8_decode(self.data, "strict", True)
        except UnicodeDecodeError as error:
            raise NotUtf8Error(0, start + error.start) from None

    @classmethod
    def of_length(cls, text: Any, start: int, characters: int) -> Excerpt:
        """The same characters from a str as from its bytes."""
        excerpt = cls(text, start, start + characters)
        if isinstance(text, str) or excerpt.is_last or len(excerpt.text) == characters:
            return excerpt
        longer = cls(text, start, start + 4 * characters)
        return cls(text, start, start + len(longer.text[:characters].encode()))

    def places(self, indexes: list[int]) -> list[int]:
        """Indexes into `self.text`, as places."""
        if len(self.text) == len(self._source):
            return [self.start + index for index in indexes]
        found = {}
        index = place = 0
        for later in sorted(set(indexes)):
            if self._is_str:
                place = _skip(self._source, place, later - index)
            else:
                place += len(self.text[index:later].encode())
            index, found[later] = later, self.start + place
        return [found[index] for index in indexes]

    def spans(self, spans: list[Span]) -> list[Span]:
        """Spans in `self.text`, as spans between places."""
        if not self.start and len(self.text) == len(self._source):
            return spans
        places = self.places([at for span in spans for at in span[:2]])
        return list(zip(places[::2], places[1::2], [span[2] for span in spans], strict=True))

    def place_after(self, data: bytes) -> int:
        """The place where some UTF-8 ends, given that the excerpt starts with it."""
        return self.places([len(data.decode())])[0] if self._is_str else self.start + len(data)


def _skip(text: str, start: int, characters: int) -> int:
    """The index that many characters on, where a surrogate pair is one character."""
    end = start + characters
    for pair in re.compile(_PAIR).finditer(text, start, start + 2 * characters):
        end += pair.start() < end
    return end
