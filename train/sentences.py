"""The unlabelled text on which the word vectors imitate their teachers."""

import random
import re
from collections.abc import Iterator
from pathlib import Path

from train.data import Row

HAN = re.compile("[\u4e00-\u9fff]{3}")
CYRILLIC = re.compile("[а-я]{4}")
FENCED = re.compile(r"^\s*```.*?^\s*```", re.DOTALL | re.MULTILINE)
MARKUP = re.compile(r"https?://\S+|[*`#>|\[\]\"]+|^\W+|^\d+\.")
SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[A-Z])|(?<=[。！？；])")
OPENING = 6  # a skill's first sentences say most about it
LATER = 8


def extract_sentences(text: str) -> Iterator[str]:
    for line in FENCED.sub("", text).splitlines():
        for sentence in SENTENCE_END.split(line.removeprefix("description:")):
            sentence = " ".join(MARKUP.sub(" ", sentence.strip()).split())
            if len(sentence) < 300 and (sentence.count(" ") >= 5 or HAN.search(sentence) and len(sentence) >= 8):
                yield sentence


def extract_skill_sentences(skills: list[Row], rng: random.Random) -> tuple[list[str], list[str]]:
    """English sentences, and Chinese or Russian ones, each without repeats."""
    english: dict[str, None] = {}
    foreign: dict[str, None] = {}
    for skill in skills:
        found = list(extract_sentences(skill["text"]))
        other = [s for s in found if (HAN.search(s) or CYRILLIC.search(s)) and s not in foreign]
        foreign.update(dict.fromkeys(other[:90]))
        fresh = [s for s in found if s not in english and not HAN.search(s) and not CYRILLIC.search(s)]
        later = fresh[OPENING:]
        english.update(dict.fromkeys(fresh[:OPENING] + rng.sample(later, min(LATER, len(later)))))
    return list(english), list(foreign)


def read_wordnet(directory: Path) -> tuple[list[tuple[str, str]], list[str]]:
    """Each sense as its words and its definition, and the example sentences."""
    senses, examples = [], []
    for part in ("noun", "verb", "adj", "adv"):
        for line in (directory / f"data.{part}").read_text().splitlines():
            if line.startswith(" "):
                continue
            head, gloss = line.split(" | ", 1)
            fields = head.split()
            words = [re.sub(r"\(.*", "", word).replace("_", " ") for word in fields[4 : 4 + 2 * int(fields[3], 16) : 2]]
            senses.append((", ".join(words), gloss.split('"')[0].strip(" ;")))
            examples += [example for example in re.findall(r'"([^"]+)"', gloss) if example.count(" ") >= 3]
    return senses, examples


def list_openings(parts: list[Row]) -> list[str]:
    """The first statement and first trigger phrases of each English skill."""
    found = [text for part in parts for text in (part["Statements"] or [])[:1] + (part["Phrases"] or [])[:2]]
    return list(dict.fromkeys(" ".join(text.split()[:18]) for text in found if text.isascii() and " " in text))
