"""The oracle's texts. Seeded, and free of anything that varies with Python's Unicode version."""

from __future__ import annotations

import random
import unicodedata
from collections.abc import Iterator

SEED = 20013

FIXED = [
    "",
    " ",
    "What is your name?",
    "Hello, world!",
    "a  b",
    "a ▁b",
    " " * 32 + "b",
    "x> </y",
    "<b> </b>",
    " yyyy YYYY diffformul ::::::::",
    "<bos><eos><pad><unk><0x41>",
    "a\0b",
    "\u00a0\ufffd\ufeff\U0010ffff",
]
PHRASES = [
    "The ferry left before the fog had lifted.",
    "Don't; it's 3.14159, not $1,000,000 (or 42%).",
    "Die Straßenbahn hält heute nicht am Rathausplatz.",
    "Où est passé le cœur de l'été ?",
    "Вчера мы собирали грибы в лесу у реки.",
    "Το πλοίο φεύγει το πρωί.",
    "يقرأ الطفل كتابًا عن البحر.",
    "הרכבת יוצאת בשמונה.",
    "नदी के किनारे बच्चे खेल रहे हैं।",
    "நாளை மழை பெய்யும்.",
    "วันนี้อากาศดีมากจึงไปเดินเล่นที่สวน",
    "今天下午我们去河边散步，顺便买了水果。",
    "駅前の本屋で、カタカナの辞書を買いました。",
    "오늘 저녁에는 비가 올 것 같습니다.",
    "Tiếng Việt có nhiều dấu thanh.",
    "👩‍👩‍👧 🇯🇵 👍🏽 ❤️",
    "def f(x):\n\tif x:\n        return {'a': [1, 2]}\r\n",
    '<div class="row"> <td>1</td> </div> <a href="/x?y=1&z=2">',
    "getElementById SCREAMING_SNAKE kebab-case 0xDEADBEEF",
    "∀x∈ℝ: x² ≥ 0 → √x ≠ ∞",
]
GLUE = ["", " ", " ", "  ", "\n", "\n\n", "\t", "▁", "\r\n", ", ", "\u3000", "\u200b"]
BLOCKS = [
    (0x00, 0x7F),
    (0x80, 0x24F),
    (0x300, 0x5FF),
    (0x600, 0xFFF),
    (0x2000, 0x2BFF),
    (0x3000, 0x30FF),
    (0x4E00, 0x9FFF),
    (0xAC00, 0xD7FF),
    (0xE000, 0xFFFF),
    (0x1F300, 0x1FAFF),
    (0x10000, 0x10FFFF),
]
UNNORMALIZED = ["Ångström", "ﬁancée", "한글", "ｶﾞｷﾞ", "Ｆｕｌｌ", "①⑵", "ệ", "Ω K", "x²", "ǆ", "…"]


def generate(normal: list[str], user_defined: list[str]) -> Iterator[tuple[str, str]]:
    """Yield (kind, text). The arguments are the vocabulary's pieces of those two types."""
    rng = random.Random(SEED)
    markers = [piece for piece in user_defined if not piece.startswith("<unused")]

    def fragment() -> str:
        if rng.random() < 0.4:
            return "".join(rng.choices(normal, k=rng.randint(1, 3))).replace("▁", " ")
        phrase = rng.choice(PHRASES)
        start = rng.randrange(len(phrase))
        return phrase[start : start + rng.randint(1, 30)]

    def mixed(fragments: int) -> str:
        return "".join(fragment() + rng.choice(GLUE) for _ in range(fragments))

    def fuzz() -> str:
        blocks = rng.choices(BLOCKS, k=2)
        return "".join(chr(rng.randint(*rng.choice(blocks))) for _ in range(rng.randint(1, 24)))

    def marker() -> str:
        piece = rng.choice(markers if rng.random() < 0.8 else user_defined)
        piece = "".join(" " if c == "▁" and rng.random() < 0.9 else c for c in piece)
        return rng.choice([piece, piece, piece[:-1], piece[1:], piece * 2])

    yield from (("fixed", text) for text in FIXED)
    for _ in range(8000):
        yield "mixed", mixed(rng.randint(1, 5))
    for _ in range(5000):
        yield "unicode", fuzz()
    for _ in range(40):
        yield "long", mixed(rng.randint(100, 600))
    for _ in range(60):
        alphabet = rng.choice(["a", "=", "ab", "ACGT", " \n", "-=", "哈", "กา", "er", ". "])
        yield "long", "".join(rng.choices(alphabet, k=rng.randint(100, 3000)))
    for _ in range(2000):
        text = rng.choice(UNNORMALIZED) + rng.choice(GLUE) + rng.choice(PHRASES)[:12]
        form = rng.choice(("NFC", "NFD", "NFKC", "NFKD", None))
        yield "normalization", unicodedata.normalize(form, text) if form else text  # type: ignore[arg-type]
    for _ in range(1000):
        yield "nul", "".join(fragment() + "\0" * rng.randint(1, 17) for _ in range(2))
    for _ in range(3900):
        parts = [rng.choice([marker, marker, fragment])() for _ in range(rng.randint(1, 4))]
        yield "user-defined", rng.choice(["", " ", "\n"]).join(parts)
