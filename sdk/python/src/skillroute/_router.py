"""The router, the same on a child process and on a server."""

import os
import weakref
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal
lazy import asyncio  # slow to import

from ._child import Child
from ._results import Json, Results, Skill, SkillrouteError
lazy from ._remote import Remote  # http.client is slow to import

type PathLike = str | os.PathLike[str]
type Context = Mapping[str, Sequence[str] | Mapping[str, int | str | Sequence[str]]]


class Router:
    """Created by `load_skills` or `connect`. Threads may share one."""

    def __init__(self, backend: Child | Remote) -> None:
        self._backend = backend
        weakref.finalize(self, backend.close)

    def route(
        self,
        query: str,
        context: Context | None = None,
        *,
        project: str | None = None,
        top: int = 0,
        explain: bool = False,
        snapshot: str | None = None,
    ) -> Results:
        """Returns the skills that a request needs, or none.

        `context` may give "file_types", "workspace_hints" and "technologies", and a "conversation" with "turn",
        "reply", "files" and "loaded", which scores `query` as the hook does. `top` fills `ranked` with that many
        skills, whatever their score. `snapshot`, from an earlier response of a server, pins the library as it was
        then.
        """
        return _parse_results(self._backend.route(_build_request(query, context, project, top, explain, snapshot)))

    async def aroute(
        self,
        query: str,
        context: Context | None = None,
        *,
        project: str | None = None,
        top: int = 0,
        explain: bool = False,
        snapshot: str | None = None,
    ) -> Results:
        """`route`, without blocking the event loop."""
        request = _build_request(query, context, project, top, explain, snapshot)
        return _parse_results(await asyncio.to_thread(self._backend.route, request))

    def route_many(
        self, queries: Iterable[str], context: Context | None = None, *, project: str | None = None, top: int = 0
    ) -> list[Results]:
        """`route` for each request, in few round trips to a server."""
        if isinstance(queries, str):
            raise TypeError("route_many takes several requests; use route for one")
        requests = [_build_request(query, context, project, top, False, None) for query in queries]
        return [_parse_results(response) for response in self._backend.route_many(requests)]

    def skills(self, *, project: str | None = None) -> list[Skill]:
        """Returns every skill found, with its state."""
        return [Skill.from_json(raw) for raw in self._backend.list_skills(project)]

    def feedback(self, query: str, skill: str | None) -> None:
        """Records that `query` should select `skill`, or no skill if it is None. This affects similar requests too."""
        self._backend.record_feedback(query, skill)

    def close(self) -> None:
        """Ends the child process, or closes the connections. A later call starts again."""
        self._backend.close()

    def __enter__(self) -> Router:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _build_request(
    query: str, context: Context | None, project: str | None, top: int, explain: bool, snapshot: str | None
) -> Json:
    options = {"context": dict(context or {}), "project": project, "top": top, "explain": explain, "snapshot": snapshot}
    return {"query": query, **{key: value for key, value in options.items() if value}}


def _parse_results(response: Json) -> Results:
    if "error" in response:
        raise SkillrouteError(response["error"], response.get("code"))
    return Results.from_json(response)


def load_skills(
    *directories: PathLike | Sequence[PathLike],
    project: str | None = None,
    manifest: PathLike | None = None,
    config: PathLike | None = None,
    host: str | None = None,
    scoring: Literal["auto", "rules"] = "auto",
    strategy: str | None = None,
    timeout: float = 30.0,
) -> Router:
    """Routes among the skills in `directories`, or in the default roots if none is given.

    The keywords are the flags of `skillroute route`; `host` is its --for. Edits to skills take effect immediately.
    """
    paths = [path for item in directories for path in ([item] if isinstance(item, str | os.PathLike) else item)]
    if directories and not paths:
        raise SkillrouteError("the list of skill directories is empty")
    if any(str(path).startswith(("http://", "https://")) for path in paths):
        if len(paths) > 1 or manifest or config or host or strategy or scoring != "auto":
            raise SkillrouteError("a server has its own directories and settings; give only its URL and a project")
        return connect(str(paths[0]), project=project, timeout=timeout)
    flags = [f"--skills-dir={os.path.expanduser(path)}" for path in paths]
    flags += [
        f"--{name}={os.path.expanduser(path)}" for name, path in [("manifest", manifest), ("config", config)] if path
    ]
    flags += [f"--{name}={value}" for name, value in [("project", project), ("for", host)] if value]
    return Router(Child(flags, [f"--scoring={scoring}", f"--strategy={strategy or ''}"], timeout))


def connect(url: str, *, token: str | None = None, project: str | None = None, timeout: float = 30.0) -> Router:
    """Routes through a `skillroute serve`. The token defaults to SKILLROUTE_TOKEN."""
    return Router(Remote(url, token or os.environ.get("SKILLROUTE_TOKEN"), project, timeout))
