"""Safe cuts: places between two characters that no piece holds side by side.

No token spans one, so the units between cuts are encoded alone. Missing a cut is always safe.
"""

from typing import Final

from librt.strings import read_u64_le
from librt.vecs import vec
from mypy_extensions import i64, u8, u32, u64

from fast.kernel.tables.pairs import MASK64
from fast.kernel.tables.schema import PAD, PADDING, Tables

BYTE_PAIRS: Final = 1 << 16
WIDE_JOINT_BYTES: Final = 1 << 17
MAX_BYTES: Final = (1 << 31) - 1  # in a batch; as a mask, it tells C that a position is small
MAX_CUTS: Final = 1 << 12
CUT_MASK: Final = MAX_CUTS - 1
CUT_ROOM: Final = MAX_CUTS + 7 * 255  # slack that proves to the C compiler that `scan` fits

_HIGH_BITS: Final = 0x8080808080808080
_SEARCH_STEP: Final = 256


def wide_joint_bit(around: u64) -> i64:
    """The Bloom filter's bit for the two bytes before a place and the three after it."""
    return i64((around << 24) * 0x9E3779B97F4A7C15 >> 44 & 0xFFFFF)


def is_wide(around: u64) -> bool:
    """Whether a non-ASCII character meets one of three or four bytes, in those five bytes.

    The byte before the place must be 1xxxxxxx, and the byte after it 111xxxxx.
    """
    return around & 0xE08000 == 0xE08000


def scan(
    byte_cuts: vec[u8],
    joints: vec[u8],
    data: bytes,
    start: i64,
    stop: i64,
    cuts: vec[u32],
    used: i64,
) -> i64:
    """Append each cut from `start` (at least 1) up to `stop` to `cuts[:used]`; return the total.

    `cuts` must have room for every position, and seven more. Each position is written down, and
    kept or overwritten, because a branch here would be mispredicted once a word.

    It runs for every row, so it is passed its two arrays: taking them from `Tables` would change
    reference counts that all threads share.
    """
    assert len(byte_cuts) == BYTE_PAIRS and len(cuts) == CUT_ROOM  # lets C drop its bounds checks
    first = used
    wide: u64 = 0
    at = start & MAX_BYTES
    while at < stop - 7:
        word = read_u64_le(data, at - 1)
        wide |= _wide_places(word)
        used = _note_seven(byte_cuts, word, at, cuts, used)
        at = at + 7 & MAX_BYTES
    if at < stop:
        word = read_u64_le(data, at - 1)
        wide |= _wide_places(word)
        # Past `stop`, read continuation bytes instead: there is never a cut before one.
        # With one place left, `beyond` is 0xFFFF_FFFF_FFFF_0000: all but that place's two bytes.
        beyond = u64(MASK64 - 0xFFFF) << u64(8 * (stop - at - 1) & 63) & MASK64
        used = _note_seven(byte_cuts, word & ~beyond | beyond & _HIGH_BITS, at, cuts, used)
    if wide & _HIGH_BITS:
        return _drop_wide_joints(joints, data, cuts, first, used)
    return used


def _wide_places(word: u64) -> u64:
    """`is_wide` for seven places at once: a byte's top bit stays set if it starts such a place."""
    return word << 8 & word & word << 1 & word << 2


def _note_seven(byte_cuts: vec[u8], word: u64, at: i64, cuts: vec[u32], used: i64) -> i64:
    """Eight bytes have seven places between them: b"The cat " has "Th", "he", "e " and so on."""
    assert len(byte_cuts) == BYTE_PAIRS and len(cuts) == CUT_ROOM  # lets C drop its bounds checks
    used &= CUT_MASK
    for step in range(i64(7)):
        cuts[used] = u32(at + step)
        used += i64(byte_cuts[i64(word & 0xFFFF)])
        word >>= 8
    return used


def _drop_wide_joints(joints: vec[u8], data: bytes, cuts: vec[u32], first: i64, used: i64) -> i64:
    """Two bytes say little about two wide characters, so `byte_cuts` leaves those to this pass."""
    assert len(joints) == WIDE_JOINT_BYTES and len(cuts) == CUT_ROOM
    kept = first
    for index in range(first, used):
        at = i64(cuts[index & CUT_MASK])
        around = read_u64_le(data, max(at - 2, 0))
        bit = wide_joint_bit(around)
        joined = i64(joints[bit >> 3]) >> (bit & 7) & i64(is_wide(around))
        cuts[kept & CUT_MASK] = u32(at)
        kept += 1 - joined
    return kept


def first_cut(tables: Tables, data: bytes, start: i64) -> i64:
    """The first cut at or after `start`, or -1, in unpadded bytes from anywhere in a text.

    The first two and last three positions lack the bytes to decide, and are never returned.
    """
    cuts = vec[u32]([0] * CUT_ROOM)
    at = max(start, 2)
    while at < len(data) - 3:
        piece = data[at - 2 : at + _SEARCH_STEP + 3] + PADDING
        if scan(tables.byte_cuts, tables.wide_joints, piece, 2, len(piece) - PAD - 3, cuts, 0):
            return at - 2 + i64(cuts[0])
        at += _SEARCH_STEP
    return -1
