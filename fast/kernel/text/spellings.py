"""From ids back to text."""

import re
from typing import Final, cast, final

from librt.strings import read_u64_le
from librt.vecs import vec
from mypy_extensions import i32, i64, u8, u64

from fast.kernel.bpe.rows import ids_in, numbers_in
from fast.kernel.bpe.warming import DECODED_IDS, Warmer
from fast.kernel.tables.pairs import MASK64

BLOCK_IDS: Final = 1 << 15  # how many to decode in one call
_SHORT: Final = 15  # bytes
_LOW_SEVEN: Final = (1 << 56) - 1


@final
class Spellings:
    """Its methods raise IndexError, OverflowError or TypeError for what is not an id."""

    def __init__(self, arrays: dict[str, memoryview]) -> None:
        self.text = bytes(arrays["text"])  # what each id decodes to, end to end; 8 spare bytes
        self.offsets = vec[i32](arrays["offsets"])  # by id, and one more
        self.strips = vec[u8](arrays["strips"])  # by id: 1 if it may start with the dummy prefix
        self.warmer = Warmer(DECODED_IDS)
        # By id, two words: a spelling's first 15 bytes, padded with zeros, and then its size.
        # The size is 0 for a longer spelling, and for a control piece, which spells nothing.
        self.words = vec[u64]([0] * (2 * len(self.strips)))
        for piece in range(len(self.strips)):
            start = i64(self.offsets[piece])
            if (size := i64(self.offsets[piece + 1]) - start) <= _SHORT:
                self.words[2 * piece] = _word_at(self.text, start, size)
                if size > 8:
                    self.words[2 * piece + 1] = _word_at(self.text, start + 8, size - 8)
                self.words[2 * piece + 1] |= u64(size) << 56

    def of(self, piece: i64) -> bytes:
        return self.text[self.offsets[piece] : self.offsets[piece + 1]]

    def decode(self, row: list[object], at_start: bool) -> str:
        """A row, or a later part of one. Only the part `at_start` can hold a dummy prefix."""
        ids = vec[i32](cast(list[i32], row))
        return _characters(self._spell(ids, vec[i64]([len(ids)]), at_start))

    def decode_lists(self, rows: list[object], first: i64) -> list[str | None]:
        """About a block's worth of rows from `first`. Stops at any that is not a short list."""
        total: i64 = 0
        end = first
        while end < len(rows) and total < BLOCK_IDS:
            row = rows[end]
            if not isinstance(row, list) or len(row) > BLOCK_IDS:
                break
            total += len(row) + 1
            end += 1
        ids = vec[i32]([0] * (total - (end - first)))
        counts = vec[i64]([0] * (end - first))
        at: i64 = 0
        for number in range(first, end):
            pieces = cast(list[i32], rows[number])
            counts[number - first] = len(pieces)
            for piece in pieces:
                ids[at] = piece
                at += 1
        return self._texts(ids, counts)

    def decode_flat(self, offsets: bytes, ids: bytes) -> list[str | None]:
        """Rows laid end to end, with 64-bit offsets that need not start at 0."""
        starts = numbers_in(offsets)
        counts = vec[i64]([starts[row + 1] - starts[row] for row in range(len(starts) - 1)])
        return self._texts(ids_in(ids), counts)

    def _texts(self, ids: vec[i32], counts: vec[i64]) -> list[str | None]:
        data = self._spell(ids, counts, True)
        texts: list[str | None] = [None] * len(counts)
        start: i64 = 0
        for row in range(len(counts)):
            texts[row] = _characters(data[start : counts[row]])
            start = counts[row]
        return texts

    def _spell(self, ids: vec[i32], counts: vec[i64], at_start: bool) -> bytes:
        """All rows' bytes, end to end. Each row's count is replaced by where its bytes end."""
        words = self.words
        self.warmer.before_decoding(len(ids), words)
        out = vec[u64]([0] * (self._total_size(ids) // 8 + 4))
        size: i64 = 0
        index: i64 = 0
        for row in range(len(counts)):
            end = index + counts[row]
            while index < end and self._size_of(ids[index]) == 0:
                index += 1
            if at_start and index < end and self.strips[i64(ids[index])]:
                size = self._put_slowly(out, size, ids[index], 1)
                index += 1
            while index < end:
                piece = i64(ids[index])
                index += 1
                last = words[2 * piece + 1]
                if last:
                    _put(out, size, words[2 * piece], last & _LOW_SEVEN)
                    size += i64(last >> 56)
                elif self._size_of(i32(piece)):
                    size = self._put_slowly(out, size, i32(piece), 0)
                elif index < end and words[2 * i64(ids[index])] & 0xC0 == 0x80:
                    # A control piece ends a run of byte pieces, so this next byte is a bad one.
                    _put(out, size, 0xFF, 0)
                    size += 1
                    index += 1
            counts[row] = size
        return bytes(memoryview(out).cast("B")[:size])

    def _size_of(self, piece: i32) -> i64:
        return i64(self.offsets[i64(piece) + 1] - self.offsets[i64(piece)])

    def _total_size(self, ids: vec[i32]) -> i64:
        """Also checks the ids, and brings their words into the processor's cache."""
        words = self.words
        total: i64 = 0
        for piece in ids:
            if piece < 0:  # which would index from the end
                raise IndexError
            last = words[2 * i64(piece) + 1]
            total += i64(last >> 56) if last else self._size_of(piece)
        return total

    def _put_slowly(self, out: vec[u64], size: i64, piece: i32, skipped: i64) -> i64:
        start, end = i64(self.offsets[i64(piece)]) + skipped, i64(self.offsets[i64(piece) + 1])
        for at in range(start, end, 8):
            _put(out, size + at - start, _word_at(self.text, at, end - at), 0)
        return size + end - start


def _word_at(text: bytes, start: i64, size: i64) -> u64:
    """Up to eight bytes, padded with zeros."""
    word = read_u64_le(text, start)
    return word if size >= 8 else word & (u64(1) << u64(8 * size)) - 1


def _put(out: vec[u64], at: i64, first: u64, second: u64) -> None:
    """Write two words at any byte offset, with no branch. `out` must be zero from there on.

    At offset 3, `first` moves up three bytes, and its top three spill into the next word.
    """
    word, shift = at >> 3, u64(8 * (at & 7))
    out[word] |= first << shift & MASK64
    out[word + 1] = first >> 1 >> 63 - shift | second << shift & MASK64
    out[word + 2] = second >> 1 >> 63 - shift


def _characters(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        # One U+FFFD for each bad byte; errors="replace" gives one for several.
        return re.sub(r"[\udc80-\udcff]", "\ufffd", data.decode(errors="surrogateescape"))
