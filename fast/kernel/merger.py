"""BPE for many units at once.

A unit's merges depend on each other, and each waits for a table lookup. So units are queued as
jobs, and every round makes one merge in every job: the lookups of different jobs then overlap,
and no branch depends on their results.
"""

from typing import Final, final

from librt.strings import read_u32_le
from librt.vecs import vec
from mypy_extensions import i32, i64, u16

from fast.kernel.cuts import BYTE_PAIRS
from fast.kernel.pairs import BITS, NONE, look_up
from fast.kernel.tables import UNKNOWN, Tables, symbol_of

GROUP: Final = 16  # a job takes whole groups of cells, so that searching it needs no loop
CELLS: Final = 1 << 14
_CELL: Final = CELLS - 1
_GROUP_START: Final = CELLS - GROUP

# An offer is rank, cell and merged piece in one number: the least is the best, then leftmost.
_RANK_SHIFT: Final = BITS + 16
_NO_OFFER: Final = NONE << _RANK_SHIFT


class InvalidUtf8(Exception):  # noqa: N818
    """The text is not UTF-8. The caller finds the place."""


def read_character(data: bytes, at: i64) -> tuple[i64, i64]:
    """The code point at `at` and its length in bytes.

    Every unit passes through here before it is cached, so this validates all text for free.
    """
    word = i64(read_u32_le(data, at))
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


def _offer(ranks: vec[i32], cell: i64, merged: i64) -> i64:
    rank = merged
    if len(ranks) and merged != NONE:
        rank = i64(ranks[merged])
    return rank << _RANK_SHIFT | cell << BITS | merged


@final
class Merger:
    """A job is named by its first cell. Its symbols form a ring, closed by a cell holding NONE."""

    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.symbols = vec[i32]([0] * CELLS)
        self.before = vec[u16]([0] * CELLS)
        self.after = vec[u16]([0] * CELLS)
        self.offers = vec[i64]([0] * CELLS)  # for merging a cell with the one after it
        self.starts = vec[i64]([0] * CELLS)  # where a cell's text starts
        self.used: i64 = 0
        # Unfinished jobs, as first cell | end cell << 16, and the best offer of each.
        self.active = vec[i64]([0] * (CELLS // GROUP))
        self.best = vec[i64]([0] * (CELLS // GROUP))
        self.jobs: i64 = 0
        # Cells whose offers are yet to be looked up.
        self.fresh = vec[u16]([0] * CELLS)
        self.fresh_count: i64 = 0

    def clear(self) -> None:
        self.used = 0
        self.jobs = 0
        self.fresh_count = 0

    def add(self, data: bytes, start: i64, stop: i64, end: i64) -> i64:
        """Queue the symbols that start before `stop`, in a unit that ends at `end`.

        Returns where the last of them ends. The job's name is `self.used` before the call.
        """
        tables = self.tables
        symbols, before, after = self.symbols, self.before, self.after
        starts, offers, fresh = self.starts, self.offers, self.fresh
        frozen_starts = tables.frozen_starts
        assert len(symbols) == CELLS and len(before) == CELLS and len(after) == CELLS
        assert len(starts) == CELLS and len(offers) == CELLS and len(fresh) == CELLS
        assert len(frozen_starts) == BYTE_PAIRS
        first = self.used
        cell = first
        queued = self.fresh_count
        at = start
        while at < stop:
            code, size = read_character(data, at)
            symbol = symbol_of(tables.pages, tables.symbols, code)
            if frozen_starts[i64(read_u32_le(data, at)) & 0xFFFF]:
                symbol, size = self._longest_frozen(data, at, end, symbol, size)
            symbols[cell & _CELL] = i32(symbol)
            starts[cell & _CELL] = at
            before[cell & _CELL] = u16((cell - 1) & _CELL)
            after[cell & _CELL] = u16((cell + 1) & _CELL)
            fresh[queued & _CELL] = u16(cell & _CELL)
            queued += 1
            cell += 1
            at += size
        if at > end:
            raise InvalidUtf8
        symbols[cell] = NONE
        before[first] = u16(cell)
        self.fresh_count = queued - 1
        self.used = (cell + GROUP) & -GROUP
        for spare in range(i64(GROUP)):
            offers[((self.used - GROUP) & _GROUP_START) + spare] = _NO_OFFER
        offers[cell - 1] = _NO_OFFER
        self.active[self.jobs] = first | self.used << 16
        self.jobs += 1
        return at

    def _longest_frozen(
        self, data: bytes, start: i64, end: i64, symbol: i64, size: i64
    ) -> tuple[i64, i64]:
        """The longest user-defined piece at `start` and its size, or else those passed in.

        It needs no mark to stay frozen: no merge has a user-defined piece on either side.
        """
        tables = self.tables
        trie = tables.trie
        node: i64 = 0
        at = start
        while at < end:
            code, step = read_character(data, at)
            character = symbol_of(tables.pages, tables.symbols, code)
            node = look_up(trie.pilots, trie.slots, node, character)
            if node == NONE:
                break
            at += step
            if tables.trie_pieces[node] >= 0:
                symbol, size = i64(tables.trie_pieces[node]), at - start
        return symbol, size

    def run(self) -> None:
        """Finish every job."""
        while self.jobs:
            self._look_up_offers()
            self._choose()
            self._merge()

    def _look_up_offers(self) -> None:
        pilots, slots, ranks = self.tables.merges.pilots, self.tables.merges.slots, self.tables.ranks
        symbols, after, offers, fresh = self.symbols, self.after, self.offers, self.fresh
        assert len(symbols) == CELLS and len(after) == CELLS
        assert len(offers) == CELLS and len(fresh) == CELLS
        for index in range(self.fresh_count):
            cell = i64(fresh[index & _CELL]) & _CELL
            right = i64(symbols[i64(after[cell]) & _CELL])
            offers[cell] = _offer(ranks, cell, look_up(pilots, slots, i64(symbols[cell]), right))

    def _choose(self) -> None:
        """Find each job's best offer, and retire the jobs that have none."""
        offers, active, best = self.offers, self.active, self.best
        assert len(offers) == CELLS
        kept: i64 = 0
        for index in range(self.jobs):
            job = active[index]
            group = job & _GROUP_START
            least: i64 = _NO_OFFER
            while group < job >> 16:
                for cell in range(i64(GROUP)):
                    least = min(least, offers[(group & _GROUP_START) + cell])
                group += GROUP
            active[kept] = job
            best[kept] = least
            kept += i64(least < _NO_OFFER)
        self.jobs = kept

    def _merge(self) -> None:
        symbols, before, after = self.symbols, self.before, self.after
        offers, best, fresh = self.offers, self.best, self.fresh
        assert len(symbols) == CELLS and len(before) == CELLS and len(after) == CELLS
        assert len(offers) == CELLS and len(fresh) == CELLS
        queued: i64 = 0
        for index in range(self.jobs):
            offer = best[index]
            left = offer >> BITS & _CELL
            right = i64(after[left]) & _CELL
            following = i64(after[right]) & _CELL
            previous = i64(before[left]) & _CELL
            symbols[left] = i32(offer & NONE)
            after[left] = u16(following)
            before[following] = u16(left)
            offers[right] = _NO_OFFER
            fresh[queued & _CELL] = u16(left)
            fresh[(queued + 1) & _CELL] = u16(previous)
            queued += 2
        self.fresh_count = queued


def fallback_bytes(symbol: i64) -> i64:
    """How many tokens a final symbol becomes."""
    code = symbol - UNKNOWN
    return 1 + i64(code >= 0x80) + i64(code >= 0x800) + i64(code >= 0x10000)
