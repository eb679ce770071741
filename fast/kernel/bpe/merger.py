"""BPE for many units at once.

A unit's merges depend on each other, and each waits for a table lookup. So units are queued as
jobs, and every round makes one merge in every job: the lookups of different jobs then overlap,
and no branch depends on their results.
"""

from typing import Final, final

from librt.strings import read_u32_le
from librt.vecs import vec
from mypy_extensions import i32, i64, u32, u64

from fast.kernel.bpe.cuts import BYTE_PAIRS, MAX_BYTES
from fast.kernel.tables.pairs import NONE, key_of, slot_of, value_in
from fast.kernel.tables.schema import COMMON, UNKNOWN, Tables

GROUP: Final = 16  # a job takes whole groups of cells, so that searching it needs no loop
CELLS: Final = 1 << 14
MAX_JOBS: Final = CELLS // GROUP
_CELL: Final = CELLS - 1
_NOT_BEFORE: Final = (1 << 48) - 1
_GROUP_START: Final = CELLS - GROUP

# An offer is the merged piece's rank, then the cell within its group: the least is the best,
# and the leftmost of equals. Rank 556 in cell 2 is the offer 556 * 16 + 2 = 8898.
_NO_OFFER: Final = 0x1FFFFF * GROUP  # NONE, spelled out: mypyc folds no imported constant here


class InvalidUtf8(Exception):  # noqa: N818
    """The text is not UTF-8. The caller finds the place."""


def read_character(word: i64) -> tuple[i64, i64]:
    """The code point that starts four little-endian bytes, and its length in bytes.

    Every unit passes through here before it is cached, so this validates all text for free.
    Each mask tests the marker bits: "é" is C3 A9, or 0xA9C3, and 0xA9C3 & 0xC0E0 is 0x80C0.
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
    return _four_byte_character(word), 4


def _four_byte_character(word: i64) -> i64:
    if word & 0xC0C0C0F8 == 0x808080F0:
        code = (word & 7) << 18 | word << 4 & 0x3F000 | word >> 10 & 0xFC0 | word >> 24 & 0x3F
        if 0x10000 <= code <= 0x10FFFF:
            return code
    raise InvalidUtf8


def symbol_in(cell: i64) -> i64:
    return cell & NONE


def cell_after(cells: vec[i64], cell: i64) -> i64:
    return (cell + 1 + (cells[cell & _CELL] >> 32)) & _CELL


@final
class Merger:
    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        # A cell is symbol | cells skipped after it << 32 | cells skipped before it << 48. A job
        # lies between two cells that hold NONE. "abc" starts as NONE, a, b, c, NONE. Once "ab" has
        # merged it is NONE, (ab, 1, 0), skipped, (c, 0, 1), NONE.
        self.cells = vec[i64]([0] * CELLS)
        # For merging a cell with the next. Finished jobs leave none, so new jobs need clear none.
        self.offers = vec[i32]([_NO_OFFER] * CELLS)
        # By job: its text (see `add`), and its first cell once it is loaded.
        self.starts = vec[i64]([0] * MAX_JOBS)
        self.stops = vec[i64]([0] * MAX_JOBS)
        self.ends = vec[i64]([0] * MAX_JOBS)
        self.firsts = vec[i64]([0] * MAX_JOBS)
        self.jobs: i64 = 0
        self.reserved: i64 = 0  # the most cells that the jobs can take
        # Unfinished jobs, as first cell | end cell << 16, and each one's best offer << 16 | group.
        self.active = vec[i64]([0] * MAX_JOBS)
        self.best = vec[i64]([0] * MAX_JOBS)
        # Pairs to look up, as key | left cell, and for each the table's slot and then its entry.
        self.questions = vec[u64]([0] * CELLS)
        self.answers = vec[u64]([0] * CELLS)
        self.asked: i64 = 0

    def clear(self) -> None:
        self.jobs = 0
        self.reserved = 0

    def add(self, start: i64, stop: i64, end: i64) -> None:
        """Queue the symbols that start before `stop`, in a unit that ends at `end`."""
        self.starts[self.jobs] = start
        self.stops[self.jobs] = stop
        self.ends[self.jobs] = end
        self.jobs += 1
        self.reserved += (stop - start + GROUP) & -GROUP

    def load(self, data: bytes) -> None:
        """Turn each job's text into symbols, and move its stop to where the last of them ends."""
        cells, questions, active = self.cells, self.questions, self.active
        starts, stops, ends, firsts = self.starts, self.stops, self.ends, self.firsts
        tables = self.tables
        common, frozen_starts = tables.symbols, tables.frozen_starts
        trie_firsts, trie_pieces = tables.trie_firsts, tables.trie_pieces
        assert len(cells) == CELLS and len(questions) == CELLS and len(active) == MAX_JOBS
        assert len(starts) == MAX_JOBS and len(stops) == MAX_JOBS and len(ends) == MAX_JOBS
        assert len(common) == COMMON and len(frozen_starts) == BYTE_PAIRS
        jobs = self.jobs
        assert len(firsts) == MAX_JOBS and jobs <= MAX_JOBS
        first: i64 = 0
        asked: i64 = 0
        for job in range(jobs):
            at, stop = starts[job] & MAX_BYTES, stops[job]
            cell = (first - 1) & _CELL
            cells[cell] = previous = i64(NONE)
            is_pair: i64 = 0
            while at < stop:
                word = i64(read_u32_le(data, at))
                code, size = read_character(word)
                symbol = i64(common[code & 0xFFFF]) if size < 4 else tables.symbol_of(code)
                if frozen_starts[word & 0xFFFF]:
                    piece, length = _frozen(tables, trie_firsts, trie_pieces, data, at, ends[job])
                    if length:
                        symbol, size = piece, length
                questions[asked & _CELL] = key_of(previous, symbol) | u64(cell)
                asked += is_pair
                is_pair = 1
                cell = (cell + 1) & _CELL
                cells[cell] = previous = symbol
                at += size
            if at > ends[job]:
                raise InvalidUtf8  # a row ends inside a character
            cells[(cell + 1) & _CELL] = NONE
            stops[job], firsts[job] = at, first
            end = (cell + 1 + GROUP) & -GROUP
            active[job] = first | end << 16
            first = end
        self.asked = asked

    def run(self) -> None:
        """Finish every loaded job."""
        active = self.jobs
        pilots, entries = self.tables.merges.pilots, self.tables.merges.slots
        ranks = self.tables.ranks
        while active:
            self._answer(pilots, entries, ranks)
            active = self._choose(active)
            self._merge(active, len(ranks) > 0)

    def _answer(self, pilots: vec[u32], entries: vec[u64], ranks: vec[i32]) -> None:
        """Look up the pairs. Short loops keep more cache misses in flight than one long."""
        offers = self.offers
        questions, answers, asked = self.questions, self.answers, self.asked
        assert len(questions) == CELLS and len(answers) == CELLS and len(offers) == CELLS
        assert asked <= CELLS
        for index in range(asked):
            answers[index] = u64(slot_of(pilots, questions[index]) & (len(entries) - 1))
        for index in range(asked):
            answers[index] = entries[i64(answers[index]) & 0xFFFFFF]
        for index in range(asked):
            question = questions[index]
            rank = value_in(answers[index], question)
            if len(ranks) and rank != NONE:
                rank = i64(ranks[rank])
            offers[i64(question) & _CELL] = i32(rank * GROUP | i64(question) & (GROUP - 1))

    def _choose(self, jobs: i64) -> i64:
        """Find each job's best offer, and retire the jobs that have none. Returns those left."""
        offers, active, best = self.offers, self.active, self.best
        assert len(offers) == CELLS and len(active) == MAX_JOBS and len(best) == MAX_JOBS
        assert jobs <= MAX_JOBS
        kept: i64 = 0
        for index in range(jobs):
            job = active[index]
            chosen = job & _GROUP_START
            least = _least(offers, chosen)
            for group in range(chosen + GROUP, job >> 16, GROUP):
                other = _least(offers, group)
                # All ones only for a strictly better rank, so that the leftmost of equals stays.
                better = -i64(other | (GROUP - 1) < least)
                chosen ^= (chosen ^ group) & better
                least ^= (least ^ other) & better
            active[kept & (MAX_JOBS - 1)] = job
            best[kept & (MAX_JOBS - 1)] = least << 16 | chosen
            kept += i64(least < _NO_OFFER)
        return kept

    def _merge(self, jobs: i64, ranked: bool) -> None:
        """Make each job's best merge, and ask about the two new pairs."""
        cells, offers, best, questions = self.cells, self.offers, self.best, self.questions
        assert len(cells) == CELLS and len(offers) == CELLS and len(questions) == CELLS
        assert len(best) == MAX_JOBS and jobs <= MAX_JOBS
        asked: i64 = 0
        for index in range(jobs):
            left = (best[index] | best[index] >> 16 & (GROUP - 1)) & _CELL
            old = cells[left]
            right = (left + 1 + (old >> 32)) & _CELL
            previous = (left - 1 - (old >> 48)) & _CELL
            following = (right + 1 + (cells[right] >> 32)) & _CELL
            piece = best[index] >> 20
            if ranked:  # the offer holds a rank, which several pieces may share
                piece = self.tables.merges.get(symbol_in(old), symbol_in(cells[right]))
            before, after = symbol_in(cells[previous]), symbol_in(cells[following])
            gap = following - left - 1
            cells[left] = piece | gap << 32 | old & ~_NOT_BEFORE
            cells[following] = cells[following] & _NOT_BEFORE | gap << 48
            offers[left] = _NO_OFFER
            offers[right] = _NO_OFFER
            questions[asked & _CELL] = key_of(piece, after) | u64(left)
            asked += i64(after != NONE)
            questions[asked & _CELL] = key_of(before, piece) | u64(previous)
            asked += i64(before != NONE)
        self.asked = asked


def _frozen(
    tables: Tables, firsts: vec[i32], pieces: vec[i32], data: bytes, start: i64, end: i64
) -> tuple[i64, i64]:
    """The longest user-defined piece at `start` and its size, which is 0 if there is none.

    It needs no mark to stay frozen: no merge has a user-defined piece on either side.
    """
    node: i64 = 0
    piece: i64 = 0
    size: i64 = 0
    at = start
    while at < end:
        code, step = read_character(i64(read_u32_le(data, at)))
        if code == i64(firsts[node]):  # as in a run of spaces
            node += 1
        else:
            node = tables.trie.get(node, tables.symbol_of(code))
            if node == NONE:
                break
        at += step
        if pieces[node] >= 0:
            piece, size = i64(pieces[node]), at - start
    return piece, size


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
