"""One pass over a batch: cut its rows into blocks of units, solve each, and add up the answers."""

from typing import final

from librt.threading import Lock
from librt.vecs import extend, vec
from mypy_extensions import i32, i64, u32

from fast.kernel.bpe.cache import Block
from fast.kernel.bpe.cuts import CUT_MASK, CUT_ROOM, MAX_BYTES, MAX_CUTS, scan
from fast.kernel.bpe.rows import with_prefixes
from fast.kernel.bpe.solver import Solver
from fast.kernel.tables.schema import PADDING, Tables


@final
class Lane:
    """Everything that counting changes: the caches and the working arrays. One call at a time."""

    def __init__(self, tables: Tables, keeps_ids: bool) -> None:
        self.tables = tables
        self.in_use = Lock()
        self.solver = Solver(tables, keeps_ids)
        self.block = Block()
        self.row_ends = vec[i32]([0] * MAX_CUTS)  # by row of the block: the unit after its last
        self.ids = vec[i32]()
        # The offsets and the count of a single text, kept because making them is slow.
        self.one_row = vec[i64]([0, 0])
        self.one_count = vec[i64]([0])

    def solve_rows(
        self, data: bytes, offsets: vec[i64], continues: bool
    ) -> tuple[vec[i64], vec[i32]]:
        """Each row's count, and all rows' ids if they are kept."""
        if self.tables.dummy_prefix and not continues:
            data, offsets = with_prefixes(data, offsets)
        counts = vec[i64]([0] * (len(offsets) - 1))
        self.ids = vec[i32]()
        self._walk(data, offsets, counts)
        ids = self.ids
        self.ids = vec[i32]()
        return counts, ids

    def count_one(self, text: bytes, continues: bool) -> i64:
        """The count of one text with no padding, in a lane that keeps no ids."""
        data, offsets, counts = text + PADDING, self.one_row, self.one_count
        offsets[1], counts[0] = len(text), 0
        if self.tables.dummy_prefix and not continues:
            data, offsets = with_prefixes(data, offsets)
        self._walk(data, offsets, counts)
        return counts[0]

    def _walk(self, data: bytes, offsets: vec[i64], counts: vec[i64]) -> None:
        """Gather units in the block until it is half full, wherever in a row that happens."""
        if len(data) > MAX_BYTES:
            raise OverflowError("the kernel takes text in batches of under 2 GiB")
        byte_cuts, joints = self.tables.byte_cuts, self.tables.wide_joints
        cuts, row_ends = self.block.cuts, self.row_ends
        assert len(cuts) == CUT_ROOM and len(row_ends) == MAX_CUTS
        cuts[0] = u32(offsets[0])
        used: i64 = 1
        first_row: i64 = 0  # of the block
        for row in range(len(counts)):
            at, end = offsets[row] + 1, offsets[row + 1]
            while True:
                stop = min(end, at + (MAX_CUTS - 16) - used)
                if at <= end:
                    used = scan(byte_cuts, joints, data, at, stop, cuts, used)
                    cuts[used] = u32(end)
                    used += i64(stop == end)
                row_ends[(row - first_row) & CUT_MASK] = i32(used - 1)
                if max(used, row - first_row) >= MAX_CUTS // 2:
                    self._finish_block(data, counts, first_row, row + 1)
                    cuts[0], used, first_row = cuts[used - 1], 1, row
                    row_ends[0] = 0
                if stop == end:
                    break
                at = stop
        if used > 1:
            self._finish_block(data, counts, first_row, len(counts))

    def _finish_block(self, data: bytes, counts: vec[i64], first_row: i64, end_row: i64) -> None:
        row_ends, unit_counts = self.row_ends, self.block.counts
        units = i64(row_ends[end_row - first_row - 1])
        try:
            self.solver.solve(data, self.block, units)
        except KeyboardInterrupt:  # only when interpreted; a cache entry may be half written
            self.solver.forget()
            raise
        assert len(unit_counts) == MAX_CUTS and len(row_ends) == MAX_CUTS
        start: i64 = 0
        for row in range(first_row, end_row):
            end = i64(row_ends[(row - first_row) & CUT_MASK]) & CUT_MASK
            total: u32 = 0
            for unit in range(start, end):
                total += unit_counts[unit]
            counts[row] += i64(total)
            start = end
        if self.solver.keeps_ids:
            self._gather_ids(units)

    def _gather_ids(self, units: i64) -> None:
        """A unit of one token has its id as its place. The others are then copied over those."""
        block = self.block
        stored, counts, places, longer = self.solver.ids, block.counts, block.places, block.missed
        assert len(counts) == MAX_CUTS and len(places) == MAX_CUTS and len(longer) == MAX_CUTS
        starts = block.sets  # both this and `missed` are free once the block is solved
        assert len(starts) == MAX_CUTS and units < MAX_CUTS
        total: i64 = 0
        for unit in range(units):
            total += i64(counts[unit])
        ids = vec[i32]([0] * total)
        at: i64 = 0
        found: i64 = 0
        for unit in range(units):
            ids[at] = places[unit]
            longer[found & CUT_MASK] = i32(unit)
            starts[found & CUT_MASK] = i32(at)
            found += i64(counts[unit] > 1)
            at += i64(counts[unit])
        for index in range(found):
            unit = i64(longer[index])
            at, place = i64(starts[index]), i64(places[unit])
            ids[at] = stored[place]
            ids[at + 1] = stored[place + 1]
            for later in range(2, i64(counts[unit])):
                ids[at + later] = stored[place + later]
        self.ids = extend(self.ids, ids) if len(self.ids) else ids
