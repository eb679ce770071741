"""Rows of UTF-8 in, counts or ids out. This is what the rest of gemcount calls."""

from _thread import get_ident
from typing import Final, final

from librt.strings import BytesWriter
from librt.vecs import extend, vec
from mypy_extensions import i32, i64

from fast.kernel.bpe.lane import Lane
from fast.kernel.bpe.rows import bytes_of, numbers_in, pack, utf8
from fast.kernel.tables.schema import PADDING, Tables

# Rows are packed this much at a time. `malloc` reuses such small buffers, where it would take
# larger ones from the system, a page at a time.
_PACKED_BYTES: Final = 24 << 10


@final
class Counter:
    """Counts, and with `keeps_ids` also encodes.

    A call never waits for another. It takes a lane that is free, or else makes one. With the GIL
    one is nearly always enough; without it, each thread that counts at the same moment has one.
    """

    def __init__(self, tables: Tables, keeps_ids: bool) -> None:
        self.tables = tables
        self.keeps_ids = keeps_ids
        self.lanes = [Lane(tables, keeps_ids)]
        self.last_lanes: dict[int, Lane] = {}  # by thread; empty while there is only one lane

    def run(self, data: bytes, offsets: bytes, continues: bool) -> tuple[bytes, bytes]:
        """Each row's count as a 64-bit number, and all rows' 32-bit ids if they are kept.

        Row i is `data[offsets[i] : offsets[i + 1]]`, with 64-bit offsets, and PADDING follows the
        last. If the rows are later parts of a text, they `continue` it and get no dummy prefix.
        """
        counts, ids = self.solve_rows(data, numbers_in(offsets), continues)
        return bytes_of(counts), bytes_of(ids)

    def run_listed(self, rows: list[object], start: i64, end: i64) -> tuple[bytes, bytes]:
        """`run`, for `rows[start:end]`, which are each a str, bytes or None."""
        counts, ids = vec[i64](capacity=end - start), BytesWriter()
        lane = self._take_lane()
        try:
            while start + len(counts) < end:
                data, offsets = pack(rows, start + len(counts), end, _PACKED_BYTES, None)
                more_counts, more_ids = lane.solve_rows(data, offsets, False)
                counts = extend(counts, more_counts)
                if len(more_ids):
                    ids.write(bytes_of(more_ids))
        finally:
            lane.in_use.release()
        return bytes_of(counts), ids.getvalue()

    def count_text(self, text: str) -> i64:
        return self.count_bytes(utf8(text), False)

    def count_bytes(self, data: bytes, continues: bool) -> i64:
        lane = self._take_lane()
        try:
            return lane.count_one(data, continues)
        finally:
            lane.in_use.release()

    def encode_text(self, text: str, continues: bool) -> vec[i32]:
        data = utf8(text)
        return self.solve_rows(data + PADDING, vec[i64]([0, len(data)]), continues)[1]

    def solve_rows(
        self, data: bytes, offsets: vec[i64], continues: bool
    ) -> tuple[vec[i64], vec[i32]]:
        """`run`, for compiled callers."""
        lane = self._take_lane()
        try:
            return lane.solve_rows(data, offsets, continues)
        finally:
            lane.in_use.release()

    def _take_lane(self) -> Lane:
        """For choice the one that this thread had last, which is still in its core's cache."""
        last_lanes = self.last_lanes
        lane = last_lanes.get(get_ident()) if last_lanes else self.lanes[0]
        if lane is not None and lane.in_use.acquire(False):
            return lane
        lane = self._any_lane()
        if len(last_lanes) >= 4 * len(self.lanes):  # most of those threads have ended
            last_lanes.clear()
        last_lanes[get_ident()] = lane
        return lane

    def _any_lane(self) -> Lane:
        for lane in self.lanes:
            if lane.in_use.acquire(False):
                return lane
        lane = Lane(self.tables, self.keeps_ids)
        lane.in_use.acquire()
        self.lanes.append(lane)
        return lane
