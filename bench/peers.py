"""Time search engines on a directory of skills: peers.py SKILLS REQUESTS prints nanoseconds as JSON.

Each engine indexes name, description and body, and returns the best ten for the request's words.
"""

import json
import re
import sqlite3
import sys
import time
from collections.abc import Callable
from pathlib import Path

import bm25s
import Stemmer
import tantivy
from timing import measure_median_nanoseconds, read_requests

Skill = tuple[str, str, str]
Search = Callable[[str], object]
STOP_WORDS = frozenset(bm25s.stopwords.STOPWORDS_EN)


def read_skills(directory: Path) -> list[Skill]:
    skills = []
    for path in sorted(directory.glob("*/SKILL.md")):
        text = path.read_text(encoding="utf-8", errors="replace")
        description = re.search(r"^description:(.*)", text, re.MULTILINE)
        skills.append((path.parent.name, description[1] if description else "", text))
    return skills


def extract_terms(request: str) -> list[str]:
    return [word for word in dict.fromkeys(re.findall(r"\w+", request.lower())) if word not in STOP_WORDS] or ["none"]


def build_fts5(skills: list[Skill]) -> Search:
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE skills USING fts5(name, description, body)")
    database.executemany("INSERT INTO skills VALUES (?, ?, ?)", skills)
    query = "SELECT rowid FROM skills WHERE skills MATCH ? ORDER BY rank LIMIT 10"
    return lambda request: database.execute(query, [" OR ".join(f'"{word}"' for word in extract_terms(request))]).fetchall()


def build_tantivy(skills: list[Skill]) -> Search:
    fields, schema = ["name", "description", "body"], tantivy.SchemaBuilder()
    for field in fields:
        schema.add_text_field(field, tokenizer_name="en_stem", index_option="freq")
    index = tantivy.Index(schema.build())
    writer = index.writer(heap_size=500_000_000, num_threads=1)
    for skill in skills:
        writer.add_document(tantivy.Document(**dict(zip(fields, skill, strict=True))))
    writer.commit()
    index.reload()
    searcher = index.searcher()
    return lambda request: searcher.search(index.parse_query(" ".join(extract_terms(request)).replace("_", " "), fields), 10, count=False)


def build_bm25s(skills: list[Skill]) -> Search:
    stemmer, engine = Stemmer.Stemmer("english"), bm25s.BM25()
    engine.index(bm25s.tokenize([" ".join(skill) for skill in skills], stemmer=stemmer, show_progress=False), show_progress=False)
    return lambda request: engine.retrieve([stemmer.stemWords(extract_terms(request))], k=min(10, len(skills)), show_progress=False)


def main() -> None:
    requests, figures = read_requests(sys.argv[2]), []
    for name, build in (("SQLite FTS5", build_fts5), ("tantivy", build_tantivy), ("bm25s", build_bm25s)):
        start = time.perf_counter_ns()
        search = build(read_skills(Path(sys.argv[1])))
        figures.append({"name": name, "build": time.perf_counter_ns() - start, "query": measure_median_nanoseconds(search, requests)})
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
