"""The tokens of each unit in a block: from the cache where possible, or else by merging."""

from typing import Final, final

from librt.vecs import append, pop, vec
from mypy_extensions import i32, i64, u32, u64

from fast.kernel.bpe.cache import LONGEST_KEY, Block, Cache
from fast.kernel.bpe.cuts import CUT_MASK, CUT_ROOM, MAX_CUTS
from fast.kernel.bpe.merger import CELLS, MAX_JOBS, Merger, cell_after, fallback_bytes, symbol_in
from fast.kernel.bpe.warming import MERGED_UNITS, Warmer
from fast.kernel.bpe.windows import Windows
from fast.kernel.tables.pairs import NONE
from fast.kernel.tables.schema import UNKNOWN, Tables

_LONG_UNIT: Final = 160  # bytes; beyond this, searching a whole job for each merge costs too much
_BATCH_CELLS: Final = 1 << 12  # merge when this many are queued, so that they stay in L1
_MAX_IDS: Final = 1 << 20  # beyond this many stored ids, the cache starts again
_CLAIMS: Final = 1 << 12


def _new_cache(tables: Tables, keeps_ids: bool) -> Cache:
    places = vec[i32](tables.known_ids) if keeps_ids else vec[i32]()
    return Cache(vec[u64](tables.known_units), places)


@final
class Solver:
    def __init__(self, tables: Tables, keeps_ids: bool) -> None:
        self.tables = tables
        self.keeps_ids = keeps_ids
        self.cache = _new_cache(tables, keeps_ids)
        self.merger = Merger(tables)
        self.windows: Windows | None = None
        self.warmer = Warmer(MERGED_UNITS)
        self.ids = vec[i32]()  # of the units that have several; `Block.places` points here
        self.job_misses = vec[i64]([0] * MAX_JOBS)  # by job: its index into `Block.missed`
        self.deferred = vec[i32]([0] * MAX_CUTS)
        # By part of a unit's hash: the last block in which such a unit was queued.
        self.claims = vec[i32]([0] * _CLAIMS)
        self.blocks: i32 = 0

    def forget(self) -> None:
        self.cache = _new_cache(self.tables, self.keeps_ids)
        self.merger, self.windows = Merger(self.tables), None
        self.ids = vec[i32]()

    def solve(self, data: bytes, block: Block, units: i64) -> None:
        """Fill in `block.counts`, and `block.places` if ids are kept."""
        if len(self.ids) > _MAX_IDS:
            self.forget()
        misses = self.cache.probe_hot(data, block, units)
        # A new word often comes several times in a block. The first round merges it once, and
        # the second finds it in the cache.
        first_round = True
        while misses:
            self.cache.make_keys(data, block, misses)
            unknown = self.cache.probe_main(block, misses)
            misses = self._merge_unknown(data, block, unknown, first_round) if unknown else unknown
            first_round = False

    def _merge_unknown(self, data: bytes, block: Block, unknown: i64, may_defer: bool) -> i64:
        """Returns how many units were left in `block.missed` for another round."""
        merger, claims, job_misses = self.merger, self.claims, self.job_misses
        cuts, missed, sets, unknowns = block.cuts, block.missed, block.sets, block.unknown
        assert len(cuts) == CUT_ROOM and len(missed) == MAX_CUTS and len(sets) == MAX_CUTS
        assert len(claims) == _CLAIMS and len(unknowns) == MAX_CUTS and unknown <= MAX_CUTS
        merger.clear()
        self.blocks = (self.blocks + 1) & 0xFFFFFF
        deferred: i64 = 0
        for position in range(unknown):
            index = i64(unknowns[position]) & CUT_MASK
            unit = i64(missed[index]) & CUT_MASK
            start, end = i64(cuts[unit]), i64(cuts[unit + 1])
            if end - start > _LONG_UNIT:
                self._merge_long(data, block, unit)
                continue
            if may_defer and end - start <= LONGEST_KEY:
                claim = i64(sets[index]) & (_CLAIMS - 1)
                if claims[claim] == self.blocks:
                    self.deferred[deferred] = i32(unit)
                    deferred += 1
                    continue
                claims[claim] = self.blocks
            job_misses[merger.jobs] = index
            merger.add(start, end, end)
            if merger.reserved >= _BATCH_CELLS:
                self._finish_jobs(data, block)
        self._finish_jobs(data, block)
        block.missed, self.deferred = self.deferred, block.missed
        return deferred

    def _finish_jobs(self, data: bytes, block: Block) -> None:
        merger = self.merger
        self.warmer.before_merging(merger.jobs, self.tables, self.cache)
        merger.load(data)
        merger.run()
        cells, firsts, job_misses = merger.cells, merger.firsts, self.job_misses
        counts, places, missed = block.counts, block.places, block.missed
        assert len(cells) == CELLS and len(counts) == MAX_CUTS and len(places) == MAX_CUTS
        assert len(missed) == MAX_CUTS
        for job in range(merger.jobs):
            place = i32(len(self.ids))
            count: i64 = 0
            cell = firsts[job] & (CELLS - 1)
            while symbol_in(cells[cell]) != NONE:
                count += self._emit(symbol_in(cells[cell]))
                cell = cell_after(cells, cell)
            if count == 1 and self.keeps_ids:
                self.ids, place = pop(self.ids)
            index = job_misses[job] & CUT_MASK
            unit = i64(missed[index]) & CUT_MASK
            counts[unit], places[unit] = u32(count), place
            self.cache.store(block, index, count, place)
        merger.clear()

    def _merge_long(self, data: bytes, block: Block, unit: i64) -> None:
        windows = self.windows
        if windows is None:
            windows = self.windows = Windows(self.tables)
        windows.merge(data, i64(block.cuts[unit]), i64(block.cuts[unit + 1]))
        block.places[unit] = i32(len(self.ids))
        count: i64 = 0
        for index in range(windows.size):
            count += self._emit(i64(windows.symbols[index]))
        if count == 1 and self.keeps_ids:
            self.ids, block.places[unit] = pop(self.ids)
        block.counts[unit] = u32(count)
        windows.release()

    def _emit(self, symbol: i64) -> i64:
        """Turn a final symbol into tokens, and return how many."""
        if symbol >= UNKNOWN:
            return self._emit_bytes(symbol)
        if self.keeps_ids:
            self.ids = append(self.ids, i32(symbol))
        return 1

    def _emit_bytes(self, symbol: i64) -> i64:
        """Apart from `_emit`, which is then small enough for the C compiler to inline."""
        if self.keeps_ids:
            for byte in chr(symbol - UNKNOWN).encode():
                self.ids = append(self.ids, self.tables.byte_ids[byte])
        return fallback_bytes(symbol)
