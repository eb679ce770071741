"""`fits` and `truncate`, against slow definitions that count with SentencePiece."""

import random

import pytest
from budget_rules import TEXTS, check_truncate, grapheme_edges
from hypothesis import given, settings
from hypothesis import strategies as st
from support import Judge, outside_file
from toys import toy, toy_texts, vocabularies

import fast
from reference.contract.arguments import mend_surrogates

KEEPS = pytest.mark.parametrize("keep", ["start", "end", "both"])


@settings(max_examples=300)
@given(TEXTS, st.integers(0, 30))
def test_the_rules(gemma3, text, limit):
    check_truncate(gemma3, text, limit)


@settings(max_examples=40)
@given(vocabularies(), st.integers(0, 1000))
def test_the_rules_on_random_vocabularies(vocabulary, seed):
    judge, rng = Judge(vocabulary[0]), random.Random(seed)
    for text in toy_texts(rng, vocabulary[1], 6):
        check_truncate(judge, text[:250], rng.choice([1, 2, 4, 8, 20, 50]))


def test_examples():
    text = "one two three four five"
    assert fast.truncate(text, 2) == "one two"
    assert fast.truncate(text, 2, keep="end") == " four five"
    assert fast.truncate(text, 3, keep="both") == "one two five"
    assert fast.truncate("🇳🇴🇧🇷🇯🇵", 3) == "🇳🇴"
    assert fast.truncate("🇳🇴🇧🇷🇯🇵", 3, keep="end") == "🇯🇵"
    assert fast.truncate("\U0010ffff", 3) == ""


@pytest.mark.parametrize("kind", ["varied", "no safe cut", "flags", "one huge grapheme"])
@pytest.mark.parametrize("name", ["gemma3", "llama2"])
def test_large_limits(name, kind, gemma3, texts):
    judge = gemma3 if name == "gemma3" else Judge(outside_file("models/llama2.model"))
    text = {
        "varied": "".join(texts[::8]),
        "no safe cut": "".join(random.Random(0).choices("ACGT", k=200_000)),
        "flags": "a" + "🇳🇴🇧🇷" * 3000 + "🇧 a",
        "one huge grapheme": "word " * 20_000 + "e" + "\u0301\u0327" * 9000 + " word" * 20_000,
    }[kind]
    edges = grapheme_edges(text)
    for limit in (2500, 9001 if kind == "flags" else 30_001):
        for keep, step in [("start", 1), ("end", -1)]:
            kept = fast.truncate(text, limit, judge.model, keep=keep)
            at = edges.index(len(kept) if keep == "start" else len(text) - len(kept))
            parts = [text[:end] if step > 0 else text[end:] for end in edges[at::step][:3]]
            assert parts[0] == kept
            assert [count <= limit for count in judge.counts(parts)] == [True, False, False]
            assert fast.truncate([text.encode()], limit, judge.model, keep=keep) == [kept.encode()]
        both = fast.truncate(text, limit, judge.model, keep="both")
        assert limit - 10 <= judge.count(both) <= limit
        assert (both[:100], both[-100:]) == (text[:100], text[-100:])


@KEEPS
@given(text=st.text(["a", " ", "\ud83d", "\ude00", "😀"], max_size=90), limit=st.integers(0, 9))
def test_surrogates_stay_as_they_were(gemma3, keep, text, limit):
    kept = fast.truncate(text, limit, keep=keep)
    assert fast.truncate([text], limit, keep=keep) == [kept]
    assert gemma3.count(mend_surrogates(kept)) <= limit
    if keep != "both":
        assert text.startswith(kept) if keep == "start" else text.endswith(kept)
        assert mend_surrogates(kept) == fast.truncate(mend_surrogates(text), limit, keep=keep)


def test_only_what_is_kept_is_read():
    words, bad = b"word " * 20_000, b"\xff"  # reading this byte raises
    assert fast.fits(words + bad, 100) is False and fast.fits([words + bad], 100) == [False]
    assert fast.truncate(words + bad, 3) == b"word word word"
    assert fast.truncate(bad + words, 3, keep="end") == b" word word "
    assert fast.truncate(words + bad + words, 4, keep="both") == b"word word word "
    assert fast.count(fast.truncate(words + bad + words, 10_000, keep="both")) == 10_000
    for keep in ("start", "end"):
        with pytest.raises(ValueError, match="offset 100000"):
            fast.truncate(words + bad + words, 30_000, keep=keep)


@KEEPS
@pytest.mark.parametrize("kind", [bytearray, memoryview])
def test_other_kinds_of_bytes(kind, keep):
    data = "één twee drie vier vijf".encode()
    kept = fast.truncate(kind(data), 4, keep=keep)
    assert (type(kept), kept) == (kind, fast.truncate(data, 4, keep=keep))
    assert fast.truncate([kind(data)], 4, keep=keep) == [kept]


@KEEPS
def test_a_huge_limit(keep):
    assert fast.fits("a b", 10**30) and fast.fits(["a b"], 10**30) == [True]
    assert fast.truncate("a b", 10**30, keep=keep) == "a b"
    assert fast.truncate(["a b"], 10**30, keep=keep) == ["a b"]


@pytest.mark.parametrize("text", ["😀", "😀" * 5, "a b"])
def test_fits_where_every_byte_is_a_token(text):
    judge = Judge(toy({"z": -1}, dummy_prefix=True))
    limits = range(4 * len(text) + 6)
    right = [judge.count(text) <= limit for limit in limits]
    assert [fast.fits(text, limit, judge.model) for limit in limits] == right
