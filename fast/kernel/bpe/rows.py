"""Rows as the kernel holds them: one buffer of UTF-8, and where each row starts.

`["hi", "", "you"]` is the data `b"hiyou"`, then PADDING, with the offsets 0, 2, 2, 5.

Arrays cross into the kernel as bytes, and become `vec`s here. mypyc 2.5.0 never releases a `vec`
that interpreted code passes to a compiled function, so that would leak on every call.
"""

from typing import Final, cast

from librt.strings import BytesWriter, read_i32_le
from librt.vecs import append, vec
from mypy_extensions import i32, i64

from fast.kernel.tables.schema import PADDING
from reference.contract.arguments import mend_surrogates

BATCH_BYTES: Final = 1 << 18  # small enough to stay in the processor's cache
BATCH_ROWS: Final = 1 << 14
_UTF16_FROM: Final = 128  # characters; for a shorter row, naming the codec costs more than it saves


def utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        mended: str = mend_surrogates(text)
        return mended.encode()


def numbers_in(data: bytes) -> vec[i64]:
    return vec[i64](memoryview(data).cast("q"))


def ids_in(data: bytes) -> vec[i32]:
    return vec[i32](memoryview(data).cast("i"))


def bytes_of(array: object) -> bytes:
    """The bytes of any `vec` of numbers."""
    return bytes(memoryview(array))  # type: ignore[arg-type]


def pack(
    rows: list[object], start: i64, end: i64, size: i64, utf16_rows: list[int] | None
) -> tuple[bytes, vec[i64]]:
    """The data and offsets of `rows[start:end]`, or of the first of them that reach `size` bytes.

    Each row is a str, bytes, or None for an empty one. Python makes UTF-16 several times as fast
    as UTF-8. So given `utf16_rows`, this leaves long rows that are not ASCII in UTF-16, and lists
    them there for `transcoded`.
    """
    writer = BytesWriter()
    offsets = vec[i64]([0])
    for at in range(start, end):
        row = rows[at]
        if isinstance(row, str):
            if utf16_rows is None or len(row) < _UTF16_FROM or row.isascii():
                writer.write(utf8(row))
            else:
                writer.write(row.encode("utf-16", "surrogatepass"))
                utf16_rows.append(at - start)
        elif isinstance(row, bytes):
            writer.write(row)
        elif row is not None:
            raise RuntimeError("the list of rows changed during the call; pass a copy of it")
        offsets = append(offsets, len(writer))
        if len(writer) >= size:
            break
    writer.write(PADDING)
    return writer.getvalue(), offsets


def packed(
    rows: list[object], start: i64, end: i64, utf16_rows: list[int] | None
) -> tuple[bytes, bytes]:
    """`pack` with no limit, for interpreted callers."""
    data, offsets = pack(rows, start, end, 1 << 62, utf16_rows)
    return data, bytes_of(offsets)


def transcoded(data: bytes, offsets: bytes, utf16_rows: list[int]) -> tuple[bytes, bytes]:
    """What `packed` would have returned without `utf16_rows`."""
    starts = numbers_in(offsets)
    rows: list[object] = [data[starts[at] : starts[at + 1]] for at in range(len(starts) - 1)]
    for row in utf16_rows:
        rows[row] = cast(bytes, rows[row]).decode("utf-16", "surrogatepass")
    return packed(rows, 0, len(rows), None)


def with_prefixes(data: bytes, offsets: vec[i64]) -> tuple[bytes, vec[i64]]:
    """The same rows, with a space before each one that is not empty."""
    writer = BytesWriter()
    moved = vec[i64]([0] * len(offsets))
    for row in range(len(offsets) - 1):
        if offsets[row] < offsets[row + 1]:
            writer.append(0x20)
            writer.write(data[offsets[row] : offsets[row + 1]])
        moved[row + 1] = len(writer)
    writer.write(PADDING)
    return writer.getvalue(), moved


def rebased(offsets: memoryview) -> bytes:
    """32-bit or 64-bit offsets into a large buffer, as offsets from the first: 7, 9 gives 0, 2."""
    if offsets.itemsize == 4:
        narrow = vec[i32](offsets)
        return bytes_of(vec[i64]([i64(offset - narrow[0]) for offset in narrow]))
    wide = vec[i64](offsets)
    return bytes_of(vec[i64]([offset - wide[0] for offset in wide]))


def view_offsets(views: bytes) -> bytes:
    """The offsets that Arrow's 16-byte string views would have if laid end to end."""
    offsets = vec[i64]([0] * (len(views) // 16 + 1))
    for row in range(len(offsets) - 1):
        offsets[row + 1] = offsets[row] + max(i64(read_i32_le(views, 16 * row)), 0)
    return bytes_of(offsets)


def running_totals(counts: bytes, start: i64) -> bytes:
    """Counts as offsets: 2, 0, 3 from the start 0 gives 0, 2, 2, 5."""
    sizes = numbers_in(counts)
    totals = vec[i64]([start] * (len(sizes) + 1))
    for row in range(len(sizes)):
        totals[row + 1] = totals[row] + sizes[row]
    return bytes_of(totals)


def sum_of(counts: bytes) -> int:
    total: i64 = 0
    for count in numbers_in(counts):
        total += count
    return total
