"""patrol.py METHOD PATH: one call to the patrol API, with its JSON body on standard input.

It runs beside OpenClaw, on the standard library alone, and keeps the token out of commands and transcripts.
"""

import os
import sys
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener


def main() -> None:
    token = os.environ.get("POWERCONTEXT_E2E_PATROL_TOKEN", "").strip()
    if len(sys.argv) != 3 or not sys.argv[2].startswith("/v1/") or not token:
        sys.exit("usage: patrol.py METHOD /v1/PATH, with POWERCONTEXT_E2E_PATROL_TOKEN set")
    method, path = sys.argv[1:]
    url = (os.environ.get("POWERCONTEXT_E2E_PATROL_URL") or "http://127.0.0.1:8765").rstrip("/") + path
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    request = Request(url, None if method == "GET" else sys.stdin.buffer.read(), headers, method=method)
    try:
        answer = build_opener(ProxyHandler({})).open(request, timeout=960)
    except HTTPError as refusal:
        answer = refusal
    except OSError as error:
        sys.exit(f"The patrol API gave no answer: {error}")
    print(answer.read().decode())


if __name__ == "__main__":
    main()
