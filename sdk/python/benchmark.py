"""Measures the SDK's overhead per call: python benchmark.py SKILLS_DIR.

Each transport is interleaved with the same bytes sent to the same process over a bare pipe or socket, and not parsed.
"""

import asyncio
import json
import random
import socket
import statistics
import sys
import time
from collections import defaultdict
from subprocess import PIPE, Popen

from skillroute import connect, load_skills
from skillroute._child import Child

QUERIES = ["review this contract for risks", "why does the login test fail on CI?", "thanks, that is all"]
BASELINES = {"route": "pipe", "aroute": "pipe", "route by URL": "socket"}


async def main(skills_directory: str) -> None:
    command = [sys.executable, "-m", "skillroute"]
    with (
        load_skills(skills_directory) as child,
        Popen([*command, "serve", "--port=0", "-s", skills_directory], stdout=PIPE) as server,
    ):
        assert isinstance(child._backend, Child) and child._backend.process
        pipe = child._backend.process.popen
        assert pipe.stdin and pipe.stdout and server.stdout
        url = server.stdout.readline().split()[-1].decode()
        remote, bare = connect(url), socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2])))
        times: dict[str, list[float]] = defaultdict(list)
        # In a fixed order, one transport would always find the caches warmed by another.
        schedule = [(transport, query) for transport in ("pipe", "socket", *BASELINES) for query in QUERIES] * 1000
        random.Random(1).shuffle(schedule)
        for transport, query in schedule:
            line = json.dumps({"query": query}).encode() + b"\n"
            post = b"POST /route HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n%s" % (len(line), line)
            start = time.perf_counter()
            if transport == "pipe":
                pipe.stdin.write(line)
                pipe.stdin.flush()
                pipe.stdout.readline()
            elif transport == "socket":
                bare.sendall(post)
                while not bare.recv(65536).endswith((b"}\n", b"0\r\n\r\n")):
                    pass
            elif transport == "aroute":
                await child.aroute(query)
            else:
                (child if transport == "route" else remote).route(query)
            times[transport].append(1000 * (time.perf_counter() - start))
        server.terminate()
    for transport, baseline in BASELINES.items():
        total_ms = statistics.median(times[transport])
        bare_ms = statistics.median(times[baseline])
        added_ms = total_ms - bare_ms
        print(f"{transport:13} median {total_ms:.3f} ms, bare {baseline} {bare_ms:.3f} ms, added {added_ms:.3f} ms")


asyncio.run(main(sys.argv[1]))
