"""Safe cuts, against their definition."""

import random
from itertools import pairwise

import pytest
from support import engine_of

from fast.kernel.bpe.cache import Block
from fast.kernel.bpe.cuts import first_cut, is_wide, scan
from fast.kernel.tables.schema import PADDING
from reference.vocabulary.pieces import Kind


def cuts_in(text, start=1, stop=None):
    data, cuts = text.encode(), Block().cuts
    arrays = engine_of().tables.byte_cuts, engine_of().tables.wide_joints
    used = scan(*arrays, data + PADDING, start, stop or len(data), cuts, 0)
    return list(cuts[:used])


@pytest.fixture(scope="module")
def joined():
    """Every two characters that some piece holds side by side."""
    vocabulary = engine_of().origin.load()
    ids = vocabulary.ids_of(Kind.NORMAL) + vocabulary.ids_of(Kind.USER_DEFINED)
    return {pair for i in ids for pair in pairwise(vocabulary.pieces[i])}


def test_the_sentence_in_the_internals():
    assert cuts_in("The cat purrs, the cat naps.") == [3, 7, 13, 14, 18, 22, 27]


def test_no_cut_is_wrong_and_few_are_missed(joined, texts):
    found = possible = 0
    for text in random.Random(0).sample(texts, 3000):
        text = text[:300].encode(errors="replace").decode()
        escaped = text.replace(" ", "▁")
        safe = {
            len(text[:at].encode())
            for at in range(1, len(text))
            if (escaped[at - 1], escaped[at]) not in joined
        }
        cuts = cuts_in(text)
        assert cuts == sorted(safe.intersection(cuts)), ascii(text)
        found, possible = found + len(cuts), possible + len(safe)
    assert found > 0.8 * possible


def test_any_range_gives_its_share_of_the_same_cuts():
    text = "a, b 你好世界。 naïve 😀😀 x=1;\n\n  if (y) {"
    whole, size = cuts_in(text), len(text.encode())
    for start in range(2, size):
        for stop in range(start, size + 1):
            assert cuts_in(text, start, stop) == [at for at in whole if start <= at < stop]


def test_first_cut():
    tables = engine_of().tables
    assert first_cut(tables, b"The cat purrs", 0) == 3
    assert first_cut(tables, b"The cat purrs", 4) == 7
    assert first_cut(tables, b"a" * 1000 + b" cat purrs", 0) == 1000
    assert first_cut(tables, b"a" * 1000, 0) == -1


@pytest.mark.parametrize(("left", "right", "wide"), ["好世1", "é世1", "a世0", "好é0", "好a0"])
def test_which_joints_are_wide(left, right, wide):
    around = (b"." + left.encode())[-2:] + right.encode()
    assert is_wide(int.from_bytes(around, "little")) == (wide == "1")
