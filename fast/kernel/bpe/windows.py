"""Long units in linear time: merged a window at a time, and stitched where two windows agree.

A row of tokens is the right one if every two neighbours are the encoding of their own text. That
holds within each window's result. So a window starts at a token that the last one produced; if
it produces that token again, the joint holds too. If not, it starts further back.
"""

from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i32, i64

from fast.kernel.bpe.merger import CELLS, GROUP, Merger, cell_after, symbol_in
from fast.kernel.bpe.rows import ids_in
from fast.kernel.tables.pairs import NONE
from fast.kernel.tables.schema import UNKNOWN, Tables

_STEP: Final = 32  # new bytes in each window
_FIRST_OVERLAP: Final = 2  # tokens

TOO_DISTANT: Final = (
    f"this vocabulary's merges depend on text over {CELLS // 4:,} bytes away, "
    "which is beyond the limit of `fast`; use `reference` with it"
)


def tail_of(tables: Tables, data: bytes, ids: bytes, characters: i64) -> tuple[i64, i64]:
    """How many of a text's last tokens hold that many characters, and how many bytes they hold."""
    tokens: i64 = 0
    held: i64 = 0
    last = ids_in(ids[-16 * characters :])  # a character is at most four tokens
    while held < characters:
        tokens += 1
        held += i64(tables.widths[i64(last[len(last) - tokens])])
    return tokens, len(data) - back(data, len(data), held)


def back(data: bytes, at: i64, characters: i64) -> i64:
    """The place in UTF-8 that many characters before another."""
    while characters:
        at -= 1
        characters -= i64(data[at] & 0xC0 != 0x80)
    return at


@final
class Windows:
    def __init__(self, tables: Tables) -> None:
        self.merger = Merger(tables)
        # The unit's symbols so far. Only the first `size` count.
        self.symbols = vec[i32]()
        self.size: i64 = 0
        # The last window's cells before merging, and its symbols after. A run of one character
        # repeats the window, which then need not be merged again.
        self.last_input = vec[i64]([0] * CELLS)
        self.last_output = vec[i32]([0] * CELLS)
        self.last_size: i64 = 0

    def merge(self, data: bytes, start: i64, end: i64) -> None:
        """Leave the final symbols of a unit in `symbols[:size]`."""
        self.size = 0
        reached = start
        overlap: i64 = _FIRST_OVERLAP
        while reached < end:
            anchor = max(self.size - overlap, 0)
            begin = self._start_of(anchor, data, reached)
            stop = min(reached + max(_STEP, reached - begin), end)
            if stop - begin >= CELLS - GROUP:
                raise ValueError(TOO_DISTANT)
            window_end = self._merge_window(data, begin, stop, end)
            if anchor and self.last_output[0] != self.symbols[anchor]:
                overlap *= 2
                continue
            self._replace_from(anchor)
            reached = window_end
            overlap = _FIRST_OVERLAP

    def release(self) -> None:
        """Give back the memory of a very long unit."""
        if len(self.symbols) > CELLS:
            self.symbols = vec[i32]()

    def _merge_window(self, data: bytes, start: i64, stop: i64, end: i64) -> i64:
        merger = self.merger
        merger.clear()
        merger.add(start, stop, end)
        merger.load(data)
        cells, last_input = merger.cells, self.last_input
        changed: i64 = 0 if self.size else 1
        for index in range(merger.asked + 2):  # up to the NONE that ends the job
            changed |= cells[index] ^ last_input[index]
            last_input[index] = cells[index]
        if changed:
            merger.run()
            self.last_size = 0
            cell: i64 = 0
            while symbol_in(cells[cell]) != NONE:
                self.last_output[self.last_size] = i32(symbol_in(cells[cell]))
                self.last_size += 1
                cell = cell_after(cells, cell)
        return merger.stops[0]

    def _replace_from(self, anchor: i64) -> None:
        self.size = anchor + self.last_size
        while len(self.symbols) < self.size:
            self.symbols = append(self.symbols, 0)
        for index in range(self.last_size):
            self.symbols[anchor + index] = self.last_output[index]

    def _start_of(self, anchor: i64, data: bytes, reached: i64) -> i64:
        """Where a symbol starts, found by stepping back over the characters from it on."""
        characters: i64 = 0
        for index in range(anchor, self.size):
            symbol = i64(self.symbols[index])
            characters += i64(self.merger.tables.widths[symbol]) if symbol < UNKNOWN else i64(1)
        return back(data, reached, characters)
