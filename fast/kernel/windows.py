"""Long units in linear time: merged a window at a time, and stitched where two windows agree.

A row of tokens is the right one if every two neighbours are the encoding of their own text. That
holds within each window's result. So a window starts at a token that the last one produced; if
it produces that token again, the joint holds too. If not, it starts further back.
"""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i32, i64

from fast.kernel.merger import CELLS, GROUP, Merger
from fast.kernel.pairs import NONE
from fast.kernel.tables import Tables

_STEP: Final = 32  # new bytes in each window
_FIRST_OVERLAP: Final = 2  # tokens


@final
class Windows:
    def __init__(self, tables: Tables) -> None:
        self.merger = Merger(tables)
        # The unit's symbols so far, and where each starts. Only the first `size` count.
        self.symbols = vec[i32]()
        self.starts = vec[i64]()
        self.size: i64 = 0
        # The last window's symbols before merging, and its result as cells and symbols. A run of
        # one character repeats the window, which then need not be merged again.
        self.last_input = vec[i32]([0] * CELLS)
        self.last_cells = vec[i32]([0] * CELLS)
        self.last_symbols = vec[i32]([0] * CELLS)
        self.last_size: i64 = 0

    def merge(self, data: bytes, start: i64, end: i64) -> None:
        """Leave the final symbols of a unit in `symbols[:size]`."""
        self.size = 0
        reached = start
        overlap: i64 = _FIRST_OVERLAP
        while reached < end:
            anchor = max(self.size - overlap, 0)
            begin = self.starts[anchor] if anchor else start
            stop = min(reached + max(_STEP, reached - begin), end)
            if stop - begin >= CELLS - GROUP:
                raise ValueError(
                    f"this vocabulary's merges depend on text over {CELLS // 4:,} bytes away, "
                    "which is beyond the limit of `fast`; use `reference` with it"
                )
            window_end = self._merge_window(data, begin, stop, end)
            if anchor and self.last_symbols[0] != self.symbols[anchor]:
                overlap *= 2
                continue
            self._replace_from(anchor)
            reached = window_end
            overlap = _FIRST_OVERLAP

    def release(self) -> None:
        """Give back the memory of a very long unit."""
        if len(self.symbols) > CELLS:
            self.symbols = vec[i32]()
            self.starts = vec[i64]()

    def _merge_window(self, data: bytes, start: i64, stop: i64, end: i64) -> i64:
        merger = self.merger
        merger.clear()
        window_end = merger.add(data, start, stop, end)
        symbols, last_input = merger.symbols, self.last_input
        changed: i32 = 0 if self.last_size else 1
        self.last_size, size = 0, self.last_size  # stays 0 if anything below is interrupted
        for cell in range(merger.asked + 2):  # up to the NONE that ends the job
            changed |= symbols[cell] ^ last_input[cell]
            last_input[cell] = symbols[cell]
        if changed:
            merger.run()
            size = 0
            cell = 0
            while symbols[cell] != NONE:
                self.last_cells[size] = i32(cell)
                self.last_symbols[size] = symbols[cell]
                size += 1
                cell = merger.next_cell(cell)
        self.last_size = size
        return window_end

    def _replace_from(self, anchor: i64) -> None:
        self.size = anchor + self.last_size
        while len(self.symbols) < self.size:
            self.symbols = append(self.symbols, 0)
        while len(self.starts) < self.size:
            self.starts = append(self.starts, 0)
        for index in range(self.last_size):
            self.symbols[anchor + index] = self.last_symbols[index]
            self.starts[anchor + index] = self.merger.starts[i64(self.last_cells[index])]
