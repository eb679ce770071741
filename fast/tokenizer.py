"""The public operations. This file checks arguments and chooses a path; the work is elsewhere.

`tokenizer.pyi` has the types that users see. Whatever counting one short text does not need is
imported on use, which keeps start-up short.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache as remembered
from typing import TYPE_CHECKING

from fast.engine.state import Engine, shared_engine
from fast.kernel.bpe.merger import InvalidUtf8
from fast.kernel.bpe.rows import BATCH_BYTES
from reference.contract.arguments import whole_number
from reference.contract.framing import Frame
from reference.models.names import DEFAULT
from reference.models.origin import Origin
from reference.models.record import Model, resolve

if TYPE_CHECKING:
    from fast.budgets.chunk import Chunk
    from fast.budgets.truncating import Keep
    from fast.columns.protocols import Each, FlatIds, IdRows, PaddedIds, Side, Texts
    from fast.kernel.bpe.counter import Counter
    from reference.contract.arguments import Text

_CHEAP_CHARACTERS = 512  # counting these takes less time than arranging to stop early


class Tokenizer:
    """Counts with one vocabulary. Safe to share between threads, and cheap to make or pickle.

    `model` is a Gemini or Gemma model's name, a vocabulary's name, or the path or bytes of a
    model's files. Nothing is loaded until there is text to count.
    """

    def __init__(self, model: Model = DEFAULT) -> None:
        self._engine = shared_engine(resolve(model).origin)

    @property
    def name(self) -> str:
        """The vocabulary's name, or its file's path."""
        return self._engine.origin.name

    @property
    def sha256(self) -> str:
        return self._engine.origin.sha256

    @property
    def bos_id(self) -> int | None:
        """None if the vocabulary has no such piece, as for `eos_id` and `pad_id`."""
        return self._control_id(0)

    @property
    def eos_id(self) -> int | None:
        return self._control_id(1)

    @property
    def pad_id(self) -> int | None:
        return self._control_id(2)

    def _control_id(self, which: int) -> int | None:
        piece_id: int = self._engine.tables.control_ids[which]
        return None if piece_id < 0 else piece_id

    def __repr__(self) -> str:
        return f"Tokenizer({self.name!r})"

    # Users keep pickles, so this state, and this class's module and name, must always load.
    def __getstate__(self) -> tuple[str | bytes, str]:
        return self._engine.origin.model, self.sha256

    def __setstate__(self, state: tuple[str | bytes, str]) -> None:
        self._engine = shared_engine(Origin(*state))

    def _engine_for(self, parse_special: bool) -> Engine:
        return shared_engine(self._engine.origin.with_special()) if parse_special else self._engine

    def count(
        self,
        texts: Texts,
        *,
        workers: int | None = None,
        cache: int = 0,
        parse_special: bool = False,
    ) -> Each[int]:
        """The tokens in a text; a list of counts for an iterable; a UInt32 column for a column.

        >>> Tokenizer().count(["Hello, world!", b"hi", None])
        [4, 1, None]

        `workers` is the most processes to use, this one included. By default every usable core
        helps once that pays. `cache` remembers that many whole values, for rows that repeat.
        With `parse_special`, a control piece's spelling, such as `<bos>`, is that one token.
        """
        engine = self._engine_for(True) if parse_special else self._engine
        if type(texts) is str and workers is None and cache == 0 and 0 < len(texts) < BATCH_BYTES:
            return engine.counter.count_text(texts)
        if type(texts) is bytes and workers is None and cache == 0 and 0 < len(texts) < BATCH_BYTES:
            try:
                return engine.counter.count_bytes(texts, False)
            except InvalidUtf8:
                pass  # the general path says where
        from fast.columns.routes import count

        return count(engine, texts, workers, cache)

    def total(
        self,
        texts: Texts,
        *,
        workers: int | None = None,
        cache: int = 0,
        parse_special: bool = False,
    ) -> int:
        """The sum of the counts, without keeping them. None counts 0."""
        from fast.columns.routes import total

        return total(self._engine_for(parse_special), texts, workers, cache)

    def fits(self, text: Texts, max_tokens: int, *, workers: int | None = None) -> Each[bool]:
        """Whether a text has at most `max_tokens` tokens. Stops reading as soon as it knows."""
        engine, limit = self._engine, whole_number("max_tokens", max_tokens, 0)
        short = 8 * limit + _CHEAP_CHARACTERS if limit < BATCH_BYTES // 8 else BATCH_BYTES
        if type(text) is str and workers is None and 0 < len(text) < short:
            counter = engine.counter
            # A character is at most four tokens, and so is a dummy prefix.
            return 4 * len(text) + 4 <= limit or counter.count_text(text) <= limit
        from fast.columns.budgets import fits

        return fits(engine, text, limit, workers)

    def truncate(
        self, text: Texts, max_tokens: int, *, keep: Keep = "start", workers: int | None = None
    ) -> Each[Text]:
        """As much of a text as fits in `max_tokens`: its "start", its "end", or "both" ends.

        >>> Tokenizer().truncate("one two three four five", 2, keep="both")
        'one five'
        """
        engine, limit = self._engine, whole_number("max_tokens", max_tokens, 0)
        if type(text) is str and text and keep == "start" and workers is None:
            kept = _short_truncate()(engine.encoder, text, limit) if limit < BATCH_BYTES else None
            if kept is not None:
                return kept
        from fast.columns.budgets import truncate

        _check_choice("keep", keep, ("start", "end", "both"))
        return truncate(engine, text, limit, keep, workers)

    def chunks(
        self, text: Texts, max_tokens: int, overlap: int = 0, *, workers: int | None = None
    ) -> Each[list[Chunk[str]] | list[Chunk[bytes]]]:
        """A text in chunks of at most `max_tokens` tokens, cut where a reader would cut it.

        >>> Tokenizer().chunks("It rained. We stayed in.", 5)[1]
        Chunk(text=' We stayed in.', start=10, end=24, tokens=4)

        Each chunk repeats at most `overlap` tokens of the one before. With none, they join back
        to the text.
        """
        from fast.columns.budgets import chunks

        return chunks(self._engine, text, max_tokens, overlap, workers, as_texts=False)

    def split(
        self, text: Texts, max_tokens: int, overlap: int = 0, *, workers: int | None = None
    ) -> Each[list[Text]]:
        """The texts of `chunks`."""
        from fast.columns.budgets import chunks

        return chunks(self._engine, text, max_tokens, overlap, workers, as_texts=True)

    def offsets(self, text: Texts) -> Each[list[tuple[int, int]]]:
        """Where each id of `encode(text)` starts and ends: in characters, or for bytes in bytes.

        >>> Tokenizer().offsets("Hello, world!")
        [(0, 5), (5, 6), (6, 12), (12, 13)]
        """
        from fast.columns.budgets import offsets

        return offsets(self._engine, text)

    def encode(
        self,
        texts: Texts,
        *,
        bos: bool = False,
        eos: bool = False,
        length: int | None = None,
        workers: int | None = None,
        parse_special: bool = False,
    ) -> Each[list[int]]:
        """The ids of a text; a list of them for an iterable; a list column for a column.

        With `length`, each row has exactly that many: the content is cut so that BOS and EOS
        survive, and padding follows EOS.

        >>> Tokenizer().encode("hello", bos=True, eos=True, length=5)
        [2, 23391, 1, 0, 0]
        """
        engine = self._engine_for(True) if parse_special else self._engine
        frame = None
        if bos or eos or length is not None:
            frame = Frame(engine.tables.control_ids, bos, eos, length)
        short = min(8 * length, BATCH_BYTES) if length else BATCH_BYTES
        if type(texts) is str and workers is None and 0 < len(texts) < short:
            ids = engine.id_lists.of_text(texts)
            return frame.around(ids) if frame else ids
        from fast.columns.routes import encode

        return encode(engine, texts, frame, workers)

    def encode_flat(
        self,
        texts: Texts,
        *,
        bos: bool = False,
        eos: bool = False,
        workers: int | None = None,
        parse_special: bool = False,
    ) -> FlatIds:
        """Two NumPy arrays, uint32 and int64: row i is `ids[offsets[i] : offsets[i + 1]]`.

        >>> ids, offsets = Tokenizer().encode_flat(["hello world", None, "hello"])
        >>> ids.tolist(), offsets.tolist()
        ([23391, 1902, 23391], [0, 2, 2, 3])
        """
        from fast.columns.arrays import flat_arrays
        from fast.columns.routes import encoded

        engine = self._engine_for(parse_special)
        frame = Frame(engine.tables.control_ids, bos, eos, None) if bos or eos else None
        return flat_arrays(encoded(engine, texts, frame, workers, pads=False)[0])

    def encode_padded(
        self,
        texts: Texts,
        length: int,
        *,
        side: Side = "right",
        bos: bool = False,
        eos: bool = False,
        pad_id: int | None = None,
        workers: int | None = None,
        parse_special: bool = False,
    ) -> PaddedIds:
        """Two NumPy matrices `length` wide: int32 ids, and a mask that is False for padding.

        >>> ids, mask = Tokenizer().encode_padded(["hello"], 3, bos=True, side="left")
        >>> ids.tolist(), mask.tolist()
        ([[0, 2, 23391]], [[False, True, True]])
        """
        from fast.columns.arrays import padded_arrays, padding_id
        from fast.columns.routes import encoded

        _check_choice("side", side, ("right", "left"))
        engine, length = self._engine_for(parse_special), whole_number("length", length, 0)
        frame = Frame(
            (*engine.tables.control_ids[:2], padding_id(engine, pad_id)), bos, eos, length
        )
        flats, _ = encoded(engine, texts, frame, workers, pads=False)
        return padded_arrays(flats, length, frame.pad_id, side)

    def decode(self, ids: IdRows) -> Each[str]:
        """The text of a row of ids, or the texts of many. It takes back whatever `encode` gives."""
        from fast.columns.routes import decode

        return decode(self._engine, ids)


def _check_choice(name: str, value: object, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


@remembered  # an import statement would take as long as the call itself
def _short_truncate() -> Callable[[Counter, str, int], str | None]:
    from fast.kernel.text.prefixes import truncated

    return truncated
