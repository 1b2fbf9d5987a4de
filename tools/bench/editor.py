#!/usr/bin/env python3
"""Times `pipec lsp` on a script: the median of each request, just after a keystroke at its end."""

import argparse
import json
import statistics
import subprocess
import time
from pathlib import Path
from typing import IO, Any

ROUNDS = 11
TYPED = "\nlet typed = [{x: 1.5}] |> map(row => row."
REQUESTS = ("hover", "definition", "completion", "signatureHelp", "formatting", "inlayHint")


def send(to: IO[bytes], message: dict[str, Any]) -> None:
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    to.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    to.flush()


def receive(source: IO[bytes]) -> None:
    length = int(source.readline().split()[1])
    source.readline()
    source.read(length)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipec")
    parser.add_argument("script", type=Path)
    options = parser.parse_args()
    server = subprocess.Popen([options.pipec, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    to, source = server.stdin, server.stdout
    assert to
    assert source

    def milliseconds(message: dict[str, Any]) -> float:
        start = time.perf_counter()
        send(to, message)
        receive(source)
        return 1000 * (time.perf_counter() - start)

    milliseconds({"id": 0, "method": "initialize", "params": {}})
    times: dict[str, list[float]] = {name: [] for name in ("errors", *REQUESTS)}
    for name in REQUESTS * ROUNDS:
        text = options.script.read_text() + TYPED + ("" if name in ("completion", "signatureHelp") else "x)")
        document = {"uri": options.script.resolve().as_uri()}
        opened = {"textDocument": {**document, "text": text}}
        times["errors"].append(milliseconds({"method": "textDocument/didOpen", "params": opened}))
        cursor = {"line": text.count("\n"), "character": len(TYPED) - 1}
        whole = {"start": {"line": 0, "character": 0}, "end": cursor}
        params = {"textDocument": document, "position": cursor, "range": whole}
        times[name].append(milliseconds({"id": 1, "method": f"textDocument/{name}", "params": params}))
    milliseconds({"id": 2, "method": "shutdown"})
    send(to, {"method": "exit"})
    server.wait()
    for name, each in times.items():
        print(f"{name:14}{statistics.median(each):8.1f} ms")


if __name__ == "__main__":
    main()
