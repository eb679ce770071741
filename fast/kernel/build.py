"""Compiling a vocabulary into tables."""

from typing import Final

from librt.strings import read_u64_le
from librt.vecs import append, vec
from mypy_extensions import i32, i64, u8, u32, u64

from fast.kernel.bpe.cache import MAIN_ENTRIES, MAIN_WORDS, Block, Cache
from fast.kernel.bpe.cuts import BYTE_PAIRS, WIDE_JOINT_BYTES, is_wide, wide_joint_bit
from fast.kernel.bpe.merger import CELLS, GROUP, Merger, cell_after, symbol_in
from fast.kernel.tables.pairs import NONE, PairTableBuilder, build_pair_table, key_of
from fast.kernel.tables.schema import COMMON, PADDING, UNKNOWN, Tables
from fast.kernel.tables.turns import Turns

_SPACE: Final = "▁"
_BATCH: Final = 128  # pieces merged at once


def build_tables(
    pieces: list[str],
    scores: list[float],
    normal: list[int],
    user_defined: list[int],
    byte_ids: list[int],
    dummy_prefix: bool,
    control_ids: list[int],
) -> dict[str, memoryview]:
    """The arrays that `Tables` describes. `normal` and `user_defined` list the ids of each kind."""
    turns = Turns()
    # Escaped text holds no real space, so a piece that does can never match.
    normal = [i for i in normal if " " not in pieces[i]]
    user_defined = [i for i in user_defined if " " not in pieces[i]]
    merged = [i for i in normal if len(pieces[i]) > 1]
    turns.give_way()
    widths = _widths(pieces, byte_ids)
    turns.give_way()
    arrays = {
        "dummy_prefix": memoryview(vec[u8]([int(dummy_prefix)])),
        "longest_piece": memoryview(vec[i32]([max(widths)])),
        "control_ids": memoryview(vec[i32](control_ids)),
        "byte_ids": memoryview(vec[i32](byte_ids)),
        "widths": memoryview(vec[u8](widths)),
        "ranks": memoryview(_ranks(scores, merged)),
    }
    turns.give_way()
    characters = {ord(pieces[i]): i for i in normal if len(pieces[i]) == 1}
    _add_cuts(arrays, [pieces[i] for i in normal + user_defined], turns)
    turns.give_way()
    _add_symbols(arrays, characters)
    _add_trie(arrays, pieces, user_defined, characters)
    turns.give_way()

    # Finding the merges takes a working kernel, which starts out with none.
    build_pair_table(vec[u64]()).file_in(arrays, "merges")
    arrays["known_units"] = arrays["known_ids"] = memoryview(b"")
    unreachable = _add_merges(arrays, pieces, merged, set(user_defined), turns)
    _add_known_units(arrays, pieces, [i for i in normal if i not in unreachable], turns)
    return arrays


def _spellings(text: str) -> list[bytes]:
    """The UTF-8 of every text that escapes to this short one."""
    spellings = [b""]
    for character in text:
        options = [b" ", _SPACE.encode()] if character == _SPACE else [character.encode()]
        spellings = [head + tail for head in spellings for tail in options]
    return spellings


def _widths(pieces: list[str], byte_ids: list[int]) -> list[int]:
    widths = [len(piece) for piece in pieces]
    for byte, piece_id in enumerate(byte_ids):
        widths[piece_id] = int(byte & 0xC0 != 0x80)
    return widths


def _add_cuts(arrays: dict[str, memoryview], pieces: list[str], turns: Turns) -> None:
    """Every two characters start out with a cut between them. Each piece then removes its own."""
    escaped = "\0".join(pieces)
    turns.give_way()
    mixed = " ▁ " if _SPACE * 2 in escaped else ""  # the only pairs that need both spellings
    data = "\0".join(["\0", escaped, escaped.replace(_SPACE, " "), mixed]).encode() + PADDING
    byte_cuts = vec[u8]([int(pair >> 8 & 0xC0 != 0x80) for pair in range(BYTE_PAIRS)])
    wide_joints = vec[u8]([0] * WIDE_JOINT_BYTES)
    for at in range(i64(len(data)) - 8):
        if at & 0xFFFF == 0:
            turns.give_way()
        around = read_u64_le(data, at)
        if is_wide(around):
            bit = wide_joint_bit(around)
            wide_joints[bit >> 3] |= u8(1 << (bit & 7))
        elif around & 0xFF00 and around & 0xFF0000:  # NUL stands between pieces
            byte_cuts[i64(around >> 8 & 0xFFFF)] = 0
    arrays["byte_cuts"], arrays["wide_joints"] = memoryview(byte_cuts), memoryview(wide_joints)


def _add_symbols(arrays: dict[str, memoryview], characters: dict[int, int]) -> None:
    """`characters` maps the code point of each one-character piece to its id."""
    symbols = vec[i32]([characters.get(code, UNKNOWN + code) for code in range(COMMON)])
    symbols[ord(" ")] = symbols[ord(_SPACE)]
    arrays["symbols"] = memoryview(symbols)
    rare = [key_of(0, code) | u64(i) for code, i in characters.items() if code >= COMMON]
    build_pair_table(vec[u64](rare)).file_in(arrays, "rare_symbols")


def _add_trie(
    arrays: dict[str, memoryview],
    pieces: list[str],
    user_defined: list[int],
    characters: dict[int, int],
) -> None:
    frozen_starts = vec[u8]([0] * BYTE_PAIRS)
    for head in {pieces[i][:2] for i in user_defined}:
        for spelling in _spellings(head):
            for second in [spelling[1]] if len(spelling) > 1 else list(range(256)):
                frozen_starts[spelling[0] | second << 8] = 1
    children: dict[tuple[int, str], int] = {}
    edges = vec[u64]()
    ends, firsts = [-1], [-1]
    for _, piece_id in sorted((pieces[i], i) for i in user_defined):
        node = 0
        for character in pieces[piece_id]:
            if (node, character) not in children:
                children[node, character] = len(ends)
                symbol = characters.get(ord(character), UNKNOWN + ord(character))
                edges = append(edges, key_of(node, symbol) | u64(len(ends)))
                if node == len(ends) - 1:
                    firsts[node] = ord(character.replace(_SPACE, " "))
                ends.append(-1)
                firsts.append(-1)
            node = children[node, character]
        ends[node] = piece_id
    arrays["frozen_starts"] = memoryview(frozen_starts)
    build_pair_table(edges).file_in(arrays, "trie")
    arrays["trie_firsts"] = memoryview(vec[i32](firsts))
    arrays["trie_pieces"] = memoryview(vec[i32](ends))


def _ranks(scores: list[float], merged: list[int]) -> vec[i32]:
    if all(scores[merged[at]] > scores[merged[at + 1]] for at in range(len(merged) - 1)):
        return vec[i32]()
    best_first = sorted({scores[i] for i in merged}, reverse=True)
    ranks = {score: rank for rank, score in enumerate(best_first)}
    return vec[i32]([ranks.get(score, 0) for score in scores])


def _add_merges(
    arrays: dict[str, memoryview],
    pieces: list[str],
    merged: list[int],
    frozen: set[int],
    turns: Turns,
) -> set[int]:
    """Give each piece the one pair that forms it. Returns the pieces that nothing forms.

    Encoded alone with only shorter pieces, a piece stops at that pair, or else is unreachable.
    """
    by_length: dict[int, list[int]] = {}
    for piece_id in merged:
        by_length.setdefault(len(pieces[piece_id]), []).append(piece_id)
    builder = PairTableBuilder(2 * len(merged))  # with room to spare, so that adding is quick
    tables = Tables(arrays)
    merger = Merger(tables)
    unreachable: set[int] = set()
    for length in sorted(by_length):
        tables.merges = builder.table
        entries = vec[u64]()
        step = min(_BATCH, CELLS // (4 * length + GROUP))
        for first in range(0, len(by_length[length]), step):
            turns.give_way()
            batch = by_length[length][first : first + step]
            _merge_alone(merger, [pieces[i].encode() for i in batch])
            for job, piece_id in enumerate(batch):
                cells, first_cell = merger.cells, merger.firsts[job]
                second_cell = cell_after(cells, first_cell)
                left, right = symbol_in(cells[first_cell]), symbol_in(cells[second_cell])
                if (
                    right != NONE
                    and symbol_in(cells[cell_after(cells, second_cell)]) == NONE
                    and left not in frozen
                    and right not in frozen
                ):
                    key = key_of(left, right)
                    entries = append(entries, key | u64(piece_id))
                else:
                    unreachable.add(piece_id)
        builder.add_entries(entries)
    build_pair_table(builder.entries).file_in(arrays, "merges")
    return unreachable


def _merge_alone(merger: Merger, texts: list[bytes]) -> None:
    merger.clear()
    start: i64 = 0
    for text in texts:
        end = start + len(text)
        merger.add(start, end, end)
        start = end
    merger.load(b"".join(texts) + PADDING)
    merger.run()


def _add_known_units(
    arrays: dict[str, memoryview], pieces: list[str], known: list[int], turns: Turns
) -> None:
    """Fill a cache with texts that are one token. The first pieces, the commonest, go in last."""
    cache = Cache(vec[u64]([0] * MAIN_WORDS), vec[i32]([0] * MAIN_ENTRIES))
    block = Block()
    rarest_first = known[::-1]
    for first in range(0, len(known), _BATCH):
        turns.give_way()
        ids = rarest_first[first : first + _BATCH]
        texts = [pieces[i].replace(_SPACE, " ").encode() for i in ids]
        for unit in range(i64(len(texts))):
            block.cuts[unit + 1] = block.cuts[unit] + u32(len(texts[unit]))
            block.missed[unit] = i32(unit)
        cache.make_keys(b"".join(texts) + PADDING, block, len(texts))
        for unit in range(i64(len(texts))):
            cache.store(block, unit, 1, i32(ids[unit]))
    arrays["known_units"] = memoryview(cache.main)
    arrays["known_ids"] = memoryview(cache.main_places)
