"""The data directory: coding sessions, skill libraries with labelled requests, and one large registry."""

import json
import lzma
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Row = dict[str, Any]
FOLDS = 5


@dataclass
class Suite:
    name: str
    skills: list[Row]
    cases: list[Row]

    @property
    def owner(self) -> str:
        """Libraries of one author resemble each other, so folds keep them together."""
        return get_owner(self.skills[0])


@dataclass(eq=False)
class SessionSuite:
    name: str
    skills: list[Row]
    turns: list[Row]


@dataclass
class Data:
    libraries: list[Suite]
    registry: Suite
    out_of_scope_queries: list[str]  # measures the product, and takes no part in training
    ordinary: list[Row]  # general prompts, assigned to folds round-robin
    sessions: list[SessionSuite]
    skill_intents: list[Row]

    def list_background_skills(self) -> list[Row]:
        """The registry's skills by authors who have no labelled library."""
        labelled = {library.owner for library in self.libraries}
        expected = {name for case in self.registry.cases for name in case["expect"]}
        return [s for s in self.registry.skills if get_owner(s) not in labelled and s["name"] not in expected]


def get_owner(skill: Row) -> str:
    return str(skill["repo"]).split("/")[0].lower()


def read_rows(path: Path) -> list[Row]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def read_suite(directory: Path) -> Suite:
    return Suite(directory.name, read_rows(directory / "skills.jsonl.xz"), read_rows(directory / "cases.jsonl.xz"))


def load(directory: Path) -> Data:
    libraries = [read_suite(library) for library in sorted((directory / "libraries").iterdir())]
    out_of_scope_queries = (directory / "chatter.txt").read_text(encoding="utf-8").splitlines()
    sessions = [
        SessionSuite(suite.name, read_rows(suite / "skills.jsonl.xz"), read_rows(suite / "turns.jsonl.xz"))
        for suite in sorted((directory / "sessions").iterdir())
    ]
    ordinary = read_rows(directory / "ordinary.jsonl.xz")
    return Data(
        libraries, read_suite(directory / "registry"), out_of_scope_queries, ordinary, sessions, read_rows(directory / "skill-intents.jsonl.xz")
    )
