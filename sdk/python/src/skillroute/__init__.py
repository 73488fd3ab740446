"""Pick the right Agent Skill for a request, or none.

    router = load_skills("~/.claude/skills")
    names = [result.skill_name for result in router.route("review this contract")]

All ranking is done by the skillroute binary, in a child process or behind a URL.
"""

from ._results import Exclusion, Result, Results, Skill, SkillrouteError
from ._router import Router, connect, load_skills

__all__ = ["Exclusion", "Result", "Results", "Router", "Skill", "SkillrouteError", "connect", "load_skills"]
