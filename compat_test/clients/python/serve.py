"""The child's side of cluster_child_test.go."""

import json
import sys
from threading import Lock, Thread
from typing import Any

_output = Lock()


def _report(**fields: object) -> None:
    with _output:
        print(json.dumps(fields), flush=True)


def hear(channel: str, text: str) -> None:
    _report(channel=channel, text=text)


def _answer(operations: object, request: dict[str, Any]) -> None:
    try:
        result = getattr(operations, request["operation"])(*request["args"])
        _report(id=request["id"], result=result)
    except Exception as error:
        _report(id=request["id"], error=f"{type(error).__name__}: {error}")


def serve(operations: object) -> None:
    for line in sys.stdin:
        Thread(target=_answer, args=[operations, json.loads(line)], daemon=True).start()
