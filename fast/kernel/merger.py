"""BPE for many units at once.

A unit's merges depend on each other, and each waits for a table lookup. So units are queued as
jobs, and every round makes one merge in every job: the lookups of different jobs then overlap,
and no branch depends on their results.
"""

from typing import Final, final

from librt.strings import read_u32_le
from librt.vecs import vec
from mypy_extensions import i32, i64, u16, u64

from fast.kernel.cuts import BYTE_PAIRS
from fast.kernel.pairs import BITS, NONE, key_of, slot_of, value_in
from fast.kernel.tables import UNKNOWN, Tables

GROUP: Final = 16  # a job takes whole groups of cells, so that searching it needs no loop
CELLS: Final = 1 << 14
_CELL: Final = CELLS - 1
_GROUP_START: Final = CELLS - GROUP

# An offer is the merged piece's rank, then the cell within its group: the least is the best,
# and the leftmost of equals.
_NO_OFFER: Final = 0x1FFFFF * GROUP  # NONE, spelled out: mypyc folds no imported constant here


class InvalidUtf8(Exception):  # noqa: N818
    """The text is not UTF-8. The caller finds the place."""


def read_character(word: i64) -> tuple[i64, i64]:
    """The code point that starts four little-endian bytes, and its length in bytes.

    Every unit passes through here before it is cached, so this validates all text for free.
    """
    if word & 0x80 == 0:
        return word & 0x7F, 1
    if word & 0xC0E0 == 0x80C0:
        code = (word & 0x1F) << 6 | word >> 8 & 0x3F
        if code >= 0x80:
            return code, 2
    elif word & 0xC0C0F0 == 0x8080E0:
        code = (word & 0xF) << 12 | word >> 2 & 0xFC0 | word >> 16 & 0x3F
        if code >= 0x800 and code >> 11 != 0x1B:
            return code, 3
    elif word & 0xC0C0C0F8 == 0x808080F0:
        code = (word & 7) << 18 | word << 4 & 0x3F000 | word >> 10 & 0xFC0 | word >> 24 & 0x3F
        if 0x10000 <= code <= 0x10FFFF:
            return code, 4
    raise InvalidUtf8


@final
class Merger:
    """A job is named by its first cell. Its symbols form a ring, closed by a cell holding NONE."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        # By cell.
        self.symbols = vec[i32]([0] * CELLS)
        self.before = vec[u16]([0] * CELLS)
        self.after = vec[u16]([0] * CELLS)
        self.starts = vec[i64]([0] * CELLS)  # where its text starts
        self.merged = vec[i32]([0] * CELLS)  # the piece that it forms with the cell after it
        self.offers = vec[i32]([0] * CELLS)  # for making that merge
        self.used: i64 = 0
        # Unfinished jobs, as first cell | end cell << 16, and the cell of each one's best offer.
        self.active = vec[i64]([0] * (CELLS // GROUP))
        self.best = vec[i64]([0] * (CELLS // GROUP))
        self.jobs: i64 = 0
        # Pairs to look up: the key, and slot << 16 | left cell.
        self.keys = vec[u64]([0] * CELLS)
        self.questions = vec[i64]([0] * CELLS)
        self.asked: i64 = 0

    def clear(self) -> None:
        self.used = 0
        self.jobs = 0
        self.asked = 0

    def next_cell(self, cell: i64) -> i64:
        return i64(self.after[cell])

    def add(self, data: bytes, start: i64, stop: i64, end: i64) -> i64:
        """Queue the symbols that start before `stop`, in a unit that ends at `end`.

        Returns where the last of them ends. The job's name is `self.used` before the call.
        """
        tables = self.tables
        symbols, starts, frozen_starts = self.symbols, self.starts, tables.frozen_starts
        keys, questions = self.keys, self.questions
        assert len(symbols) == CELLS and len(starts) == CELLS and len(frozen_starts) == BYTE_PAIRS
        assert len(keys) == CELLS and len(questions) == CELLS
        first = self.used
        cell = first
        asked = self.asked - 1
        previous: i64 = NONE
        at = start
        while at < stop:
            word = i64(read_u32_le(data, at))
            code, size = read_character(word)
            symbol = tables.symbol_of(code)
            if frozen_starts[word & 0xFFFF]:
                symbol, size = self._longest_frozen(data, at, end, symbol, size)
            symbols[cell & _CELL] = i32(symbol)
            starts[cell & _CELL] = at
            if previous != NONE:
                keys[asked & _CELL] = key_of(previous, symbol)
                questions[asked & _CELL] = cell - 1
            previous = symbol
            asked += 1
            cell += 1
            at += size
        if at > end:
            raise InvalidUtf8
        symbols[cell] = NONE
        self.asked = asked
        self._link(first, cell)
        return at

    def _link(self, first: i64, last: i64) -> None:
        before, after, offers = self.before, self.after, self.offers
        assert len(before) == CELLS and len(after) == CELLS and len(offers) == CELLS
        group = first
        while group <= last:
            base = group & _GROUP_START
            for cell in range(i64(GROUP)):
                before[base + cell] = u16((base + cell - 1) & 0xFFFF)
            for cell in range(i64(GROUP)):
                after[base + cell] = u16(base + cell + 1)
            for cell in range(i64(GROUP)):
                offers[base + cell] = _NO_OFFER
            group += GROUP
        before[first] = u16(last)
        self.active[self.jobs] = first | group << 16
        self.jobs += 1
        self.used = group

    def _longest_frozen(
        self, data: bytes, start: i64, end: i64, symbol: i64, size: i64
    ) -> tuple[i64, i64]:
        """The longest user-defined piece at `start` and its size, or else those passed in.

        It needs no mark to stay frozen: no merge has a user-defined piece on either side.
        """
        tables = self.tables
        node: i64 = 0
        at = start
        while at < end:
            code, step = read_character(i64(read_u32_le(data, at)))
            node = tables.trie.get(node, tables.symbol_of(code))
            if node == NONE:
                break
            at += step
            if tables.trie_pieces[node] >= 0:
                symbol, size = i64(tables.trie_pieces[node]), at - start
        return symbol, size

    def run(self) -> None:
        """Finish every job."""
        while self.jobs:
            self._answer()
            self._choose()
            self._merge()

    def _answer(self) -> None:
        """Look up the queued pairs. Short loops keep many cache misses in flight at once."""
        pilots, slots, ranks = self.tables.merges.pilots, self.tables.merges.slots, self.tables.ranks
        keys, questions, merged, offers = self.keys, self.questions, self.merged, self.offers
        asked = self.asked
        assert len(keys) == CELLS and len(questions) == CELLS and asked <= CELLS
        assert len(merged) == CELLS and len(offers) == CELLS
        mask = len(slots) - 1
        for index in range(asked):
            questions[index] |= (slot_of(pilots, keys[index]) & mask) << 16
        for index in range(asked):
            question = questions[index]
            piece = value_in(slots[question >> 16], keys[index])
            rank = i64(ranks[piece]) if len(ranks) and piece != NONE else piece
            merged[question & _CELL] = i32(piece)
            offers[question & _CELL] = i32(rank * GROUP | question & (GROUP - 1))

    def _choose(self) -> None:
        """Find each job's best offer, and retire the jobs that have none."""
        offers, active, best = self.offers, self.active, self.best
        assert len(offers) == CELLS
        kept: i64 = 0
        for index in range(self.jobs):
            job = active[index]
            chosen = job & _GROUP_START
            least = _least(offers, chosen)
            for group in range(chosen + GROUP, job >> 16, GROUP):
                other = _least(offers, group)
                if other | (GROUP - 1) < least:
                    chosen, least = group, other
            active[kept] = job
            best[kept] = chosen + (least & (GROUP - 1))
            kept += i64(least < _NO_OFFER)
        self.jobs = kept

    def _merge(self) -> None:
        """Make each job's best merge, and ask about the two new pairs."""
        symbols, before, after = self.symbols, self.before, self.after
        offers, merged, best = self.offers, self.merged, self.best
        keys, questions = self.keys, self.questions
        assert len(symbols) == CELLS and len(before) == CELLS and len(after) == CELLS
        assert len(offers) == CELLS and len(merged) == CELLS
        assert len(keys) == CELLS and len(questions) == CELLS
        asked: i64 = 0
        for index in range(self.jobs):
            left = best[index] & _CELL
            right = i64(after[left]) & _CELL
            following = i64(after[right]) & _CELL
            previous = i64(before[left]) & _CELL
            piece = merged[left]
            symbols[left] = piece
            after[left] = u16(following)
            before[following] = u16(left)
            offers[left] = _NO_OFFER
            offers[right] = _NO_OFFER
            keys[asked & _CELL] = key_of(i64(piece), i64(symbols[following]))
            questions[asked & _CELL] = left
            asked += i64(symbols[following] != NONE)
            keys[asked & _CELL] = key_of(i64(symbols[previous]), i64(piece))
            questions[asked & _CELL] = previous
            asked += i64(symbols[previous] != NONE)
        self.asked = asked


def _least(offers: vec[i32], group: i64) -> i64:
    """The least offer in a group. The C compiler turns this into a few vector instructions."""
    base = group & _GROUP_START
    least: i32 = _NO_OFFER
    for cell in range(i64(GROUP)):
        least = min(least, offers[base + cell])
    return i64(least)


def fallback_bytes(symbol: i64) -> i64:
    """How many tokens a final symbol becomes."""
    code = symbol - UNKNOWN
    return 1 + i64(code >= 0x80) + i64(code >= 0x800) + i64(code >= 0x10000)
