"""One `skillroute route --batch` process, shared by threads and restarted when it exits."""

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
import warnings
import weakref
from collections.abc import Sequence
from pathlib import Path

from ._results import Json, SkillrouteError

# A first index of a large library takes longer than any request should.
START_TIMEOUT = 300.0


def find_binary() -> str:
    bundled = shutil.which("skillroute", path=Path(__file__).parent / "bin")
    found = os.environ.get("SKILLROUTE_BINARY") or bundled or shutil.which("skillroute")
    if not found:
        raise SkillrouteError("no skillroute binary is in this package or on PATH; set SKILLROUTE_BINARY")
    return os.path.abspath(found) if os.path.dirname(found) else found


def parse_error(stderr: bytes, status: int | None) -> SkillrouteError:
    text = stderr.decode(errors="replace").strip()
    return SkillrouteError(text.rpartition("skillroute: ")[2] or f"skillroute ended with status {status}")


class Process:
    """The child exits when its input closes, so it cannot outlive Python, even if Python is killed."""

    def __init__(self, command: Sequence[str], cwd: str) -> None:
        self.stderr_file = tempfile.TemporaryFile()  # noqa: SIM115 - a pipe that nobody reads would fill
        try:
            # A separate session prevents the child from receiving Python's Ctrl-C.
            self.popen = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self.stderr_file,
                cwd=cwd,
                start_new_session=True,
            )
        except OSError as error:
            self.stderr_file.close()
            raise SkillrouteError(f"cannot start {command[0]}: {error}") from error
        assert self.popen.stdin and self.popen.stdout
        self.input, self.output = self.popen.stdin, self.popen.stdout
        self.deadline: float | None = None
        self.timed_out = False
        self.stopped = threading.Event()
        # Windows cannot wait on a pipe with a timeout, and a reading thread would slow every call.
        threading.Thread(target=self.enforce_deadline, name="skillroute watchdog", daemon=True).start()

    def enforce_deadline(self) -> None:
        while not self.stopped.wait(0.25):
            if time.monotonic() > (self.deadline or float("inf")):
                self.timed_out = True
                self.popen.kill()

    def send_line(self, line: bytes, timeout: float) -> bytes | None:
        """Writes `line` and returns the response line, or None if the process has exited."""
        self.deadline = time.monotonic() + timeout
        try:
            self.input.write(line)
            self.input.flush()
            response: bytes = self.output.readline()
        except OSError:
            return None
        finally:
            self.deadline = None
        return response if response.endswith(b"\n") else None

    def stop(self, grace_period: float = 2.0) -> SkillrouteError:
        """Stops the process, killing it after `grace_period` seconds, and returns the error for an unexpected exit."""
        self.stopped.set()
        with contextlib.suppress(OSError):
            self.input.close()
        self.output.close()
        try:
            self.popen.wait(grace_period)
        except subprocess.TimeoutExpired:
            self.popen.kill()
            self.popen.wait()
        with self.stderr_file:
            self.stderr_file.seek(0)
            stderr = self.stderr_file.read()
        if self.timed_out:
            return SkillrouteError("skillroute did not answer in time", "timeout")
        return parse_error(stderr, self.popen.returncode)

    def detach_pipes(self) -> None:
        """After a fork, redirects the inherited pipes to the null device. Closing them could deadlock."""
        with open(os.devnull, "r+b") as null_device:
            for pipe in (self.input, self.output):
                with contextlib.suppress(ValueError):
                    os.dup2(null_device.fileno(), pipe.fileno(), inheritable=False)


class Child:
    def __init__(self, source_flags: Sequence[str], route_flags: Sequence[str], timeout: float) -> None:
        self.binary, self.cwd = find_binary(), os.getcwd()
        self.source_flags, self.route_flags, self.timeout = source_flags, route_flags, timeout
        self.lock = threading.Lock()
        self.process: Process | None = None
        CHILDREN.add(self)
        stderr_file = self.start_process().stderr_file
        stderr_file.seek(0)
        if messages := stderr_file.read().decode(errors="replace").strip():  # such as that no skill was found
            warnings.warn(messages, stacklevel=3)

    def start_process(self) -> Process:
        self.process = Process([self.binary, "route", "--batch", *self.source_flags, *self.route_flags], self.cwd)
        # The first response arrives only after the skills and the manifest have been read.
        if self.send_line(self.process, b'{"query": "."}\n', max(START_TIMEOUT, self.timeout)) is None:
            raise self.discard_process(self.process)
        return self.process

    def discard_process(self, process: Process, grace_period: float = 2.0) -> SkillrouteError:
        self.process = None
        return process.stop(grace_period)

    def send_line(self, process: Process, line: bytes, timeout: float) -> bytes | None:
        try:
            return process.send_line(line, timeout)
        except BaseException:
            process.popen.kill()  # after an interrupt, the next caller would get this request's response
            self.discard_process(process)
            raise

    def route(self, request: Json) -> Json:
        if "snapshot" in request:
            raise SkillrouteError("a snapshot can be pinned only on a server; use connect()")
        line = json.dumps(request).encode() + b"\n"
        with self.lock:
            for is_last_attempt in (False, True):
                process = self.process or self.start_process()
                if response := self.send_line(process, line, self.timeout):
                    break
                error = self.discard_process(process)
                if is_last_attempt or process.timed_out:
                    raise error
        assert response
        decoded: Json = json.loads(response.decode())
        return decoded

    def route_many(self, requests: Sequence[Json]) -> list[Json]:
        return [self.route(request) for request in requests]

    def run_command(self, command: str, project: str | None, *arguments: str, stdin: str = "") -> bytes:
        flags = [*self.source_flags, *([f"--project={project}"] if project else [])]
        try:
            completed = subprocess.run(
                [self.binary, command, *flags, *arguments],
                input=stdin.encode(errors="replace"),
                capture_output=True,
                cwd=self.cwd,
                timeout=max(START_TIMEOUT, self.timeout),
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            raise SkillrouteError(f"skillroute {command} did not run to its end") from error
        if completed.returncode != 0:
            raise parse_error(completed.stderr, completed.returncode)
        return completed.stdout

    def list_skills(self, project: str | None) -> list[Json]:
        skills: list[Json] = json.loads(self.run_command("list", project, "--format=json"))["skills"]
        return skills

    def record_feedback(self, query: str, skill: str | None) -> None:
        self.run_command("feedback", None, "--none" if skill is None else f"--skill={skill}", "-", stdin=query)

    def close(self) -> None:
        # At exit, a daemon thread may never release the lock. The child then exits when its pipe closes.
        if self.lock.acquire(timeout=2):
            try:
                if self.process:
                    self.discard_process(self.process)
            finally:
                self.lock.release()

    def after_fork(self) -> None:
        if self.process:
            self.process.detach_pipes()
            INHERITED.append(self.process)
        self.lock, self.process = threading.Lock(), None


CHILDREN: weakref.WeakSet[Child] = weakref.WeakSet()
INHERITED: list[Process] = []  # referenced to prevent garbage collection, which would close their pipes


def after_fork() -> None:
    for child in CHILDREN:
        child.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=after_fork)
