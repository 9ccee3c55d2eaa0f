# An assembled context has just the sections that were asked for, in their order and within their limits and the budget.
schema: powercontext.session-replay/v1
id: context-assembly
categories: [acceptance, context]
sessions:
  - id: sections
    before:
      - scope: guild
      - share: [guild]
      - call: &remember POST /v1/memory/remember
        body: {scope_id: $scope, kind: fact, text: Loom shuttle cracked.}
        as: best
      - {remember: "Loom pedal {n} squeaks.", repeat: 5}
      - {remember: The guild lends a loom., in: guild}
      - call: &create POST /v1/scopes/$scope/artifacts
        body: {family: experience, content: {situation: Loom jam, action: Oiled it, outcome: It ran, lesson: Oil weekly}}
      - call: *create
        body: {family: topic-memory, content: {title: Loom care, summary: Keep it dry, detail: Damp warps a loom.}}
      - {call: *create, body: {family: profile, content: {content: Prefers wool.}}}
      - {call: POST /v1/scopes/$guild/artifacts, body: {family: profile, content: {content: Meets on Fridays.}}}
      - call: &prepare POST /v1/context/prepare
        body: {scope_id: $scope, query: loom shuttle, assembly: {}}
        holds:
          - >-
            BEGIN_POWERCONTEXT_PREPARED_TEXT_V1 ## Memory ### Memory 1 Scope: "$scope"
            Artifact: family="atomic-memory", id="$best.records.0.artifact.artifact_id", revision=1
            Truncated: no > Loom shuttle cracked. ### Memory 2 Scope: "$guild"
          - "### Memory 6"
          - "squeaks. ## Experience ### Experience 1"
          - Oil weekly END_POWERCONTEXT_PREPARED_TEXT_V1
        lacks: [Memory 7, Experience 2, Loom care, wool]
      - call: *prepare
        body:
          scope_id: $scope
          query: loom shuttle
          assembly:
            sections: [{family: profile, limit: 2}, {family: topic-memory, limit: 4}, {family: memory, limit: 2}]
            show: [recall_rank, confidence]
        holds:
          - '## Profile ### Profile 1 Scope: "$scope"'
          - Prefers wool.
          - Meets on Fridays.
          - "> Title: Loom care > > Summary: Keep it dry"
          - "Confidence: unknown"
          - "Recall rank: 2 Truncated: no > The guild lends a loom. END_POWERCONTEXT_PREPARED_TEXT_V1"
        lacks: [Oil weekly, pedal]
      - call: *prepare
        body: {scope_id: $scope, query: pedal, assembly: {sections: [{family: experience, limit: 1}]}}
        expect: &empty {status: empty, content: null}
      - {call: *prepare, body: {scope_id: $scope, query: loom, assembly: {sections: []}}, expect: *empty}
      - call: *prepare
        body: {scope_id: $scope, query: loom, assembly: {sections: [{family: memory, limit: 8}, {family: profile, limit: 1}]}}
        status: 422
  - id: an-item-holds-2000-bytes
    before:
      - {call: *remember, body: {scope_id: $scope, kind: fact, text: "Linen {l*1994}"}}
      - {call: *remember, body: {scope_id: $scope, kind: fact, text: "Satin {s*1995}"}}
      - call: *prepare
        body: {scope_id: $scope, query: linen satin, assembly: {}}
        holds: ["Truncated: no > Linen {l*1994}", "Truncated: yes > Satin {s*1991}…"]
        lacks: [Experience]
  - id: never-cut-below-64-bytes
    before:
      - {call: *remember, body: {scope_id: $scope, kind: fact, text: "Tweed {t*59}"}}
      - {call: *remember, body: {scope_id: $scope, kind: fact, text: "Denim {d*58}"}}
      - {call: *prepare, body: {scope_id: $scope, query: tweed, assembly: {}}, as: holds-65}
      - {call: *prepare, body: {scope_id: $scope, query: denim, assembly: {}}, as: holds-64}
      - call: *prepare
        body: {scope_id: $scope, query: tweed, assembly: {}, max_bytes: $holds-65.content_bytes}
        expect: $holds-65
      - call: *prepare  # "yes" is a byte longer than "no", which leaves 64
        body: {scope_id: $scope, query: satin, assembly: {}, max_bytes: $holds-65.content_bytes}
        holds: ["Truncated: yes > Satin {s*55}…"]
      - {call: *remember, body: {scope_id: $scope, kind: fact, text: Fine cloth sells.}}
      - {call: *remember, body: {scope_id: $scope, kind: fact, text: "Silk cloth {k*99}"}}
      - call: *prepare  # the best hit is left out, and the next is still tried
        body: {scope_id: $scope, query: silk cloth, assembly: {}, max_bytes: $holds-64.content_bytes}
        holds: [Fine cloth sells.]
        lacks: [Silk]
      - {call: *prepare, body: {scope_id: $scope, query: silk, assembly: {}, max_bytes: 512}, expect: *empty}
