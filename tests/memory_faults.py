"""Ways in which a memory server can go wrong, for a proxy in front of a real one. Each answer is well formed."""

import html
import json
import re
import secrets
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

from harness.plumbing.local_http import Request, json_response

REMEMBER, PREPARE = "POST /v1/memory/remember", "POST /v1/context/prepare"
LIST, FORGET, REVISE = "POST /v1/atomic-memory/list", "POST /v1/atomic-memory/lifecycle", "PUT /v1/scopes/"
SEARCH, REVISION = "POST /v1/memory/search", "GET .*/revisions/"
SEPARATOR = "--"

FAULTS = {}


def fault(calls, caught_by):
    """The function gets each call that matches, and returns the answer's body, or None to leave the call alone."""

    def register(function):
        FAULTS[function.__name__] = Fault(re.compile(calls), caught_by, function)

    return register


@dataclass
class Fault:
    calls: re.Pattern
    caught_by: str
    answer: Callable


class FaultyServer:
    """Gives the Scopes of the workload `FAULT--NAME` that fault, and leaves all others alone."""

    def __init__(self):
        self.workloads = {}
        self.memos = defaultdict(dict)

    def __call__(self, request, forward):
        body = json.loads(request.body or "{}")
        if request.path == "/v1/scopes":
            response = forward(request)
            if scope := json.loads(response.body).get("scope_id"):
                workload = self.workloads[scope] = body["title"].split()[-1]
                self.memos[workload]["neighbour" if "neighbour of" in body["title"] else "own"] = scope
            return response
        scope = body.get("scope_id") or next((part for part in request.path.split("/") if part in self.workloads), None)
        workload = self.workloads.get(scope, "")
        chosen = FAULTS.get(workload.partition(SEPARATOR)[0])
        if chosen and chosen.calls.match(f"{request.method} {request.path}"):
            answer = chosen.answer(Call(request, forward, body, scope, self.memos[workload]))
            if answer is not None:
                return json_response(answer)
        return forward(request)


@dataclass
class Call:
    request: Request
    forward: Callable
    body: dict
    scope: str
    memo: dict
    """Lasts for one workload's run, and holds its `own` and `neighbour` Scopes."""

    def send(self, **changes):
        return self._json(replace(self.request, body=json.dumps(self.body | changes).encode() if self.body else b""))

    def other(self, call, **body):
        method, path = call.split()
        content = json.dumps({"scope_id": self.scope, **body}).encode()
        return self._json(replace(self.request, method=method, path=path, body=content))

    def _json(self, request):
        return json.loads(self.forward(request).body)

    def entries(self, **body):
        return self.other(LIST, limit=100, **body)["items"]

    def forget(self, entry, **body):
        self.other(FORGET, target={key: entry[key] for key in ("artifact", "state_version")}, state="forgotten", **body)

    @property
    def neighbour(self):
        """The other Scope, as seen from the run's own."""
        return self.memo.get("neighbour") if self.scope == self.memo["own"] else None


def items_of(prepared):
    return json.loads(prepared["content"].split("\n")[-2])["items"] if prepared["content"] else []


def context_of(items):
    envelope = json.dumps({"trust": "untrusted_history", "items": items}, ensure_ascii=False, separators=(",", ":"))
    content = (
        f"BEGIN_POWERCONTEXT_PREPARED_CONTEXT_V1\n{envelope}\nEND_POWERCONTEXT_PREPARED_CONTEXT_V1" if items else ""
    )
    return {
        "schema": "powercontext.prepared-context.v1",
        "status": "ready" if items else "empty",
        "content": content or None,
        "content_bytes": len(content.encode()),
    }


# Writing


@fault(REMEMBER, "needle-stored-early")
def seventh_write_lost(call):
    call.memo["writes"] = call.memo.get("writes", 0) + 1
    if call.memo["writes"] != 7:
        return call.memo.setdefault("first", call.send()) if "first" not in call.memo else None
    record = call.memo["first"]["records"][0]
    artifact = record["artifact"] | {"artifact_id": f"art_{secrets.token_hex(16)}"}
    return {"changed": True, "records": [record | {"artifact": artifact, "text": call.body["text"]}]}


@fault(REMEMBER, "project-database-decision")
def written_twice(call):
    call.send()


@fault(REMEMBER, "project-database-decision")
def kind_dropped(call):
    return call.send(kind="fact")


@fault(REMEMBER, "near-duplicates")
def merged_by_prefix(call):
    if (key := (call.scope, call.body["text"][:64])) not in call.memo:
        call.memo[key] = call.send()
    return call.memo[key]


@fault(REMEMBER, "long-text")
def long_text_cut(call):
    return call.send(text=call.body["text"][:4096])


# Updating


@fault(REVISE, "stale-write")
def revision_ignored(call):
    return {"family": "atomic-memory", "artifact_id": call.request.path.rpartition("/")[2], "revision": 2}


@fault(REVISE, "revised-fact")
def revision_keeps_the_old_entry(call):
    return call.other(REMEMBER, **call.body["content"])["records"][0]["artifact"]


@fault(REVISE, "stale-write")
def precondition_ignored(call):
    current = call.forward(replace(call.request, method="GET", body=b"")).headers["etag"]
    call.request = replace(call.request, headers={**call.request.headers, "if-match": current})
    return call.send()


@fault(PREPARE, "revised-fact")
def context_cached_for_good(call):
    return call.memo.setdefault((call.scope, call.body["query"]), call.send())


# Forgetting


@fault(FORGET, "remembered-again")
def forgetting_ignored(call):
    return {"changed": True, "records": []}


@fault(FORGET, "forgotten-fact")
def forgetting_takes_another(call):
    answer = call.send()
    for entry in call.entries()[:1]:
        call.forget(entry)
    return answer


@fault(SEARCH, "forgotten-fact")
def search_finds_forgotten(call):
    answer = call.send()
    ghosts = [{"memory": each, "score": 0.01, "matched_by": ["text"]} for each in call.entries(states=["forgotten"])]
    return answer | {"hits": answer["hits"] + ghosts}


@fault(REMEMBER, "remembered-again")
def forgotten_text_barred(call):
    same = [entry for entry in call.entries(states=["forgotten"]) if entry["text"] == call.body["text"]]
    return {"changed": False, "records": same} if same else None


# Isolation


@fault(PREPARE, "neighbouring-scope")
def neighbour_fills_empty_context(call):
    return call.send(scope_id=call.neighbour) if call.neighbour and not call.send()["content"] else None


@fault(PREPARE, "neighbouring-scope")
def cache_ignores_the_scope(call):
    return call.memo.setdefault(("query", call.body["query"]), call.send()) if "neighbour" in call.memo else None


@fault(FORGET, "neighbouring-scope")
def forgetting_reaches_the_neighbour(call):
    answer = call.send()
    for entry in call.entries(scope_id=call.neighbour) if call.neighbour else ():
        if entry["text"] == answer["records"][0]["text"]:
            call.forget(entry, scope_id=call.neighbour)
    return answer


# Ranking


@fault(PREPARE, "dates-and-numbers")
def worst_first(call):
    return context_of(items_of(call.send())[::-1])


@fault(PREPARE, "several-facts")
def five_items_at_most(call):
    return context_of(items_of(call.send())[:5])


@fault(PREPARE, "abstention")
def never_abstains(call):
    entries = [] if call.send()["content"] else call.entries()
    return call.send(query=entries[0]["text"]) if entries else None


@fault(PREPARE, "long-text")
def size_limit_ignored(call):
    return call.send(max_bytes=32768)


# Paging


@fault(LIST, "more-than-one-page")
def page_boundary_skips_one(call):
    page = call.send()
    return page | {"items": page["items"][1:]} if "cursor" in call.body else page


@fault(LIST, "more-than-one-page")
def pages_overlap(call):
    page = call.send()
    overlap = call.memo["last"] if "cursor" in call.body else []
    call.memo["last"] = page["items"][-1:]
    return page | {"items": overlap + page["items"]}


# Encoding


@fault(REMEMBER, "chinese-accents-emoji")
def look_alikes_folded(call):
    return call.send(text=unicodedata.normalize("NFKC", call.body["text"]))


@fault(REMEMBER, "quotes-and-code")
def white_space_collapsed(call):
    return call.send(text=" ".join(call.body["text"].split()))


@fault(PREPARE, "quotes-and-code")
def context_escaped_as_html(call):
    return context_of([item | {"content": html.escape(item["content"], quote=False)} for item in items_of(call.send())])


@fault(PREPARE, "chinese-accents-emoji")
def query_read_as_latin_1(call):
    return call.send(query=call.body["query"].encode().decode("latin-1"))


# Citation


@fault(PREPARE, "near-duplicates")
def citations_shifted(call):
    items = items_of(call.send())
    return context_of([item | {"citation": items[number - 1]["citation"]} for number, item in enumerate(items)])


@fault(REVISION, "source-to-memory")
def sources_dropped(call):
    return call.send() | {"sources": []}


@fault(REVISION, "source-to-memory")
def one_source_cited_for_all(call):
    revision = call.send()
    return revision | {"sources": call.memo.setdefault("sources", revision["sources"])}


@fault(REVISION, "stale-write")
def citation_opens_the_first_revision(call):
    asked = call.send()
    call.request = replace(call.request, path=f"{call.request.path.rpartition('/')[0]}/1")
    return asked | {"content": call.send()["content"]}
