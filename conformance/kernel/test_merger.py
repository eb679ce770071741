"""The merger, and the windows that give it long units, with no cuts or caches in the way."""

import random

import pytest
from hypothesis import given, settings
from support import Judge, engine_of
from toys import toy, vocabularies

from fast.kernel.bpe.merger import InvalidUtf8, Merger, cell_after, read_character, symbol_in
from fast.kernel.bpe.windows import Windows, tail_of
from fast.kernel.tables.pairs import NONE
from fast.kernel.tables.schema import PADDING, UNKNOWN


def loaded(tables, texts):
    merger, data = Merger(tables), b""
    for text in texts:
        start, data = len(data), data + text.encode()
        merger.add(start, len(data), len(data))
    merger.load(data + PADDING)
    return merger


def symbols_of(merger, job):
    cells, cell = merger.cells, merger.firsts[job]
    while symbol_in(cells[cell]) != NONE:
        yield symbol_in(cells[cell])
        cell = cell_after(cells, cell)


def ids_of(tables, symbols):
    ids = []
    for symbol in symbols:
        unknown = chr(symbol - UNKNOWN).encode() if symbol >= UNKNOWN else b""
        ids += [tables.byte_ids[byte] for byte in unknown] or [symbol]
    return ids


def by_windows(tables, text):
    windows, data = Windows(tables), text.encode()
    windows.merge(data + PADDING, 0, len(data))
    return ids_of(tables, windows.symbols[: windows.size])


def test_the_rounds_in_the_internals(gemma3):
    merger = loaded(engine_of().tables, [" purrs"])
    arrays = merger.tables.merges.pilots, merger.tables.merges.slots, merger.tables.ranks
    merger._answer(*arrays)
    assert [offer // 16 for offer in merger.offers[:6]] == [510, 8028, 556, 10709, 5532, NONE]
    rounds = []
    while merger._choose(1):
        merger._merge(1, False)
        merger._answer(*arrays)
        rounds.append(" ".join(gemma3.processor.id_to_piece(list(symbols_of(merger, 0)))))
    assert rounds == ["▁p u r r s", "▁p ur r s", "▁pur r s", "▁pur rs"]


@pytest.mark.parametrize("before", range(12, 19))
def test_the_leftmost_of_equals_wins_across_groups_of_cells(before):
    judge = Judge(toy({"aa": -1, "a": -2, "b": -2}))
    tables, text = engine_of(judge.model).tables, "b" * before + "aaa"
    merger = loaded(tables, [text])
    merger.run()
    assert judge.processor.id_to_piece(list(symbols_of(merger, 0))[-2:]) == ["aa", "a"]


@settings(max_examples=25)
@given(vocabularies())
def test_jobs_in_step_and_windows_match_sentencepiece(vocabulary):
    model, letters = vocabulary
    judge, tables, rng = Judge(model), engine_of(model).tables, random.Random(0)
    texts = ["".join(rng.choices(letters, k=size)) for size in [1, 2, 15, 16, 17, 33, 90, 600]]
    prefixed = [" " * tables.dummy_prefix + text for text in texts]
    merger = loaded(tables, prefixed)
    merger.run()
    right = judge.encode(texts)
    assert [ids_of(tables, symbols_of(merger, job)) for job in range(len(texts))] == right
    assert [by_windows(tables, text) for text in prefixed] == right


def test_a_window_starts_further_back_when_a_later_merge_reaches_back():
    """Each pair outranks the one before it, so the last letter decides how all of them pair up."""
    letters = [chr(0x100 + n) for n in range(200)]
    scores = {letters[n] + letters[n + 1]: n - 300 for n in range(199)}
    judge = Judge(toy(scores | dict.fromkeys(letters, -400)))
    for text in ("".join(letters), "".join(letters[:-1])):
        assert by_windows(engine_of(judge.model).tables, text) == judge.encode(text)


def test_tail_of(gemma3):
    text = "The cat purrs é"
    ids = b"".join(i.to_bytes(4, "little") for i in gemma3.encode(text))
    assert tail_of(engine_of().tables, text.encode(), ids, 3) == (2, len("rs é".encode()))


@pytest.mark.parametrize("character", "\0a\x7f\x80é\u07ff\u0800字\ud7ff\ue000\uffff😀\U0010ffff")
def test_reading_a_character(character):
    data = character.encode()
    word = int.from_bytes((data + b"\xbf" * 3)[:4], "little")
    assert read_character(word) == (ord(character), len(data))


@pytest.mark.parametrize("data", ["80", "c080", "c341", "e08080", "eda080", "f0808080", "f4908080"])
def test_what_is_not_a_character(data):
    with pytest.raises(InvalidUtf8):
        read_character(int.from_bytes(bytes.fromhex(data), "little"))
