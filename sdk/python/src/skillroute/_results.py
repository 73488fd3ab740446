"""The result types and the exception of the public API."""

from dataclasses import dataclass, field
from typing import Any

type Json = dict[str, Any]


class SkillrouteError(Exception):
    """A request was rejected, or the router was unreachable. `code` is the error code, if there is one."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code


@dataclass(slots=True)
class Result:
    """One skill with its score. The five scores of declared rules are 0 for a skill that has none."""

    skill_name: str
    score: float
    path: str = field(repr=False)
    description: str = field(repr=False)
    trust: str
    matched_terms: list[str] = field(repr=False)
    matched_keywords: list[str] = field(repr=False)
    matched_patterns: list[str] = field(repr=False)
    keyword_score: float = field(repr=False)
    pattern_score: float = field(repr=False)
    intent_score: float = field(repr=False)
    context_score: float = field(repr=False)
    priority_score: float = field(repr=False)
    raw: Json = field(repr=False, compare=False)

    @property
    def total_score(self) -> float:
        """The same as `score`."""
        return self.score

    @classmethod
    def from_json(cls, raw: Json) -> Result:
        return cls(
            raw["skill"],
            float(raw["score"]),
            raw["path"],
            raw["description"],
            raw["trust"],
            raw["matched_terms"],
            raw["matched_keywords"],
            raw["matched_patterns"],
            raw.get("keyword_score", 0.0),
            raw.get("pattern_score", 0.0),
            raw.get("intent_score", 0.0),
            raw.get("context_score", 0.0),
            raw.get("priority_score", 0.0),
            raw,
        )


@dataclass(slots=True)
class Exclusion:
    """A skill that matched and was excluded."""

    skill_name: str
    reason: str
    fix: str | None


class Results(list[Result]):
    """The skills to load: often one, or none."""

    snapshot: str
    excluded: list[Exclusion]
    ranked: list[Result]
    warnings: list[str]

    @classmethod
    def from_json(cls, raw: Json) -> Results:
        results = cls(map(Result.from_json, raw["results"]))
        results.snapshot = raw["snapshot"]
        results.excluded = [Exclusion(item["skill"], item["reason"], item.get("fix")) for item in raw["excluded"]]
        results.ranked = [Result.from_json(item) for item in raw.get("ranked", ())]
        results.warnings = raw.get("warnings", [])
        return results


@dataclass(slots=True)
class Skill:
    """A skill that was found. Unless its state is "visible", `reason` says why it is excluded."""

    skill_name: str
    state: str
    path: str = field(repr=False)
    description: str = field(repr=False)
    trust: str | None
    reason: str | None

    @classmethod
    def from_json(cls, raw: Json) -> Skill:
        return cls(raw["skill"], raw["state"], raw["path"], raw["description"], raw.get("trust"), raw.get("reason"))
