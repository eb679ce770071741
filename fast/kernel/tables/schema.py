"""A vocabulary as flat arrays. `build.py` makes each array, and files it under its name here.

A symbol is a piece's id, or UNKNOWN plus a code point for a character that is not a piece.
"""

from typing import Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64, u8

from fast.kernel.tables.pairs import NONE, pair_table_in

UNKNOWN: Final = 960_000  # above every id, and UNKNOWN + 0x10FFFF is below NONE
COMMON: Final = 1 << 16
PAD: Final = 32  # zero bytes that must follow any text, so that wide loads stay in bounds
PADDING: Final = bytes(PAD)


@final
class Tables:
    """Nothing here changes after it is built, so any number of threads may read it."""

    def __init__(self, arrays: dict[str, memoryview]) -> None:
        self.dummy_prefix = bool(arrays["dummy_prefix"][0])  # whether a text gets a space in front
        self.longest_piece: i64 = arrays["longest_piece"][0]  # in characters
        bos, eos, pad = arrays["control_ids"]
        self.control_ids = bos, eos, pad  # -1 for one that the vocabulary lacks

        # By two bytes, little-endian: 1 if no piece spans them.
        self.byte_cuts = vec[u8](arrays["byte_cuts"])
        # A Bloom filter of the pairs of wide characters that some piece spans.
        self.wide_joints = vec[u8](arrays["wide_joints"])

        # By code point below COMMON: its symbol. The rest: (0, code point) -> id.
        self.symbols = vec[i32](arrays["symbols"])
        self.rare_symbols = pair_table_in(arrays, "rare_symbols")

        # (left, right) -> the piece that they merge into.
        self.merges = pair_table_in(arrays, "merges")
        # By id: 0 for the best score, equal for ties. Empty when the ids are in that order.
        self.ranks = vec[i32](arrays["ranks"])

        # By two bytes: 1 if a user-defined piece may start with them.
        self.frozen_starts = vec[u8](arrays["frozen_starts"])
        # The user-defined pieces: (node, symbol) -> node, from node 0.
        self.trie = pair_table_in(arrays, "trie")
        # By node: a code point that leads to the very next node, or -1. It saves a lookup.
        self.trie_firsts = vec[i32](arrays["trie_firsts"])
        self.trie_pieces = vec[i32](arrays["trie_pieces"])  # by node: the id that ends there, or -1

        self.byte_ids = vec[i32](arrays["byte_ids"])  # by byte value
        # By id: the characters that start in the piece. Only a continuation byte has none.
        self.widths = vec[u8](arrays["widths"])

        # What a new cache starts with: the pieces themselves, laid out as `Cache.main` and
        # `Cache.main_places`. Each cache takes a copy, and changes only that.
        self.known_units = arrays["known_units"]
        self.known_ids = arrays["known_ids"]

    def symbol_of(self, code: i64) -> i64:
        if code < COMMON:
            return i64(self.symbols[code])
        piece = self.rare_symbols.get(0, code)
        return UNKNOWN + code if piece == NONE else piece
