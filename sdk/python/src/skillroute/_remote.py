"""A `skillroute serve` at a URL, over connections that are kept open."""

import http.client
import json
import os
import socket
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from ._results import Json, SkillrouteError

# The server's limits on one POST.
MAX_BATCH = 1000
MAX_BODY_BYTES = 8 << 20


def split_batches(requests: Sequence[Json]) -> Iterator[Sequence[Json]]:
    first = size = 0
    for index, request in enumerate(requests):
        length = len(json.dumps(request)) + len(", ")
        if index > first and (index - first == MAX_BATCH or size + length > MAX_BODY_BYTES):
            yield requests[first:index]
            first, size = index, 0
        size += length
    if requests:
        yield requests[first:]


class Remote:
    def __init__(self, url: str, token: str | None, project: str | None, timeout: float) -> None:
        try:
            parts = urlsplit(url.strip())
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username
            host = parts.netloc.encode("idna").decode()
        except ValueError:
            is_valid = False
        if not is_valid or " " in host:
            raise SkillrouteError("expected a URL like http://127.0.0.1:8900; pass a token as `token`")
        self.connection_class = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        self.address, self.project, self.timeout = host, project, timeout
        self.prefix = quote(parts.path.rstrip("/"), safe="/%")
        self.headers = f"Host: {host}\r\nContent-Type: application/json\r\nAccept-Encoding: identity\r\n"
        if token := (token or "").strip():
            if not (token.isascii() and token.isprintable()):
                raise SkillrouteError("the token must be one line of ASCII characters")
            self.headers += f"Authorization: Bearer {token}\r\n"
        self.idle_connections: list[socket.socket] = []
        self.owner_pid = os.getpid()

    def open_connection(self) -> socket.socket:
        connection = self.connection_class(self.address, timeout=self.timeout)
        connection.connect()
        opened: socket.socket = connection.sock
        return opened

    def send_message(self, message: bytes) -> tuple[int, bytes]:
        """Sends a whole request in one write. http.client would use two, and each wakes the server."""
        if self.owner_pid != os.getpid():  # a fork must not share its parent's sockets
            self.close()
            self.owner_pid = os.getpid()
        while True:
            try:
                connection, reused = self.idle_connections.pop(), True
            except IndexError:
                connection, reused = None, False
            try:
                connection = connection or self.open_connection()
                connection.sendall(message)
                with http.client.HTTPResponse(connection) as response:
                    response.begin()
                    text = response.read()
                if not response.will_close:
                    self.idle_connections.append(connection)
                    connection = None
                return response.status, text
            except TimeoutError as error:
                raise SkillrouteError(f"{self.address} did not answer in time", "timeout") from error
            except (OSError, http.client.HTTPException) as error:
                if not reused:  # the server may have closed an idle one
                    raise SkillrouteError(f"cannot reach {self.address}: {error}", "unreachable") from error
            finally:
                if connection:
                    connection.close()

    def send_request(
        self, method: str, path: str, body: object = None, project: str | None = None, **parameters: str
    ) -> Any:
        if project := project or self.project:
            parameters["project"] = project
        target = self.prefix + path + ("?" + urlencode(parameters) if parameters else "")
        payload = "" if body is None else json.dumps(body)  # ASCII, so its length is in bytes
        message = f"{method} {target} HTTP/1.1\r\n{self.headers}Content-Length: {len(payload)}\r\n\r\n{payload}"
        status, text = self.send_message(message.encode())
        try:
            decoded = json.loads(text)
        except ValueError:
            decoded = None
        if isinstance(decoded, dict) and isinstance(decoded.get("error"), str):
            raise SkillrouteError(decoded["error"], decoded.get("code"))
        if decoded is None or status != http.client.OK:
            raise SkillrouteError(f"{self.address} returned status {status} without a skillroute response")
        return decoded

    def route(self, request: Json) -> Json:
        decoded: Json = self.send_request("POST", "/route", request)
        return decoded

    def route_many(self, requests: Sequence[Json]) -> list[Json]:
        return [decoded for batch in split_batches(requests) for decoded in self.send_request("POST", "/route", batch)]

    def list_skills(self, project: str | None) -> list[Json]:
        skills: list[Json] = self.send_request("GET", "/skills", project=project, state="all")["skills"]
        return skills

    def record_feedback(self, query: str, skill: str | None) -> None:
        self.send_request("POST", "/feedback", {"query": query, "skill": skill, "none": skill is None})

    def close(self) -> None:
        idle_connections, self.idle_connections = self.idle_connections, []
        for connection in idle_connections:
            connection.close()
