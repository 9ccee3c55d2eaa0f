# A session's opening context keeps within its budget, and says when an item was cut or left out.
# An item is its text after 19 bytes that give its kind. Each budget is the size of an earlier context.
schema: powercontext.session-replay/v1
id: bootstrap-budget
categories: [acceptance, context]
sessions:
  - id: whole
    before:
      - {call: POST /v1/memory/remember, body: {scope_id: $scope, kind: fact, text: "Rule {x*40}"}, as: rule}
      - {tag: Rule, tags: &opening [bootstrap-context]}
      - call: &bootstrap POST /v1/context/bootstrap
        body: &start {scope_id: $scope, enabled: true, lifecycle: startup, integration: editor}
        as: holds-64
      - call: &revise PUT /v1/scopes/$scope/artifacts/atomic-memory/$rule.records.0.artifact.artifact_id
        headers: {If-Match: '"revision:1"'}
        body: {content: {kind: fact, text: "Rule {x*41}"}}
      - {call: *bootstrap, body: *start, as: holds-65}
      - call: *bootstrap
        body: {<<: *start, max_bytes: $holds-65.content_bytes}
        expect: {content: $holds-65.content, truncated: false}
        holds:
          - BEGIN_POWERCONTEXT_BOOTSTRAP_CONTEXT_V1
          - 'Content digest: "$holds-65.items.0.content_digest"'
          - "> Rule {x*41} END_POWERCONTEXT_BOOTSTRAP_CONTEXT_V1"
  - id: an-item-holds-2000-bytes
    before:
      - {call: *revise, headers: {If-Match: '"revision:2"'}, body: {content: {kind: fact, text: "Rule {x*1976}"}}}
      - {call: *bootstrap, body: *start, expect: {truncated: false}, holds: ["Rule {x*1976}"]}
      - {call: *revise, headers: {If-Match: '"revision:3"'}, body: {content: {kind: fact, text: "Rule {x*1977}"}}}
      - call: *bootstrap
        body: *start
        expect: &cut {truncated: true, items: [{truncated: true}]}
        holds: ["Truncated: yes", "Rule {x*1973}…"]
  - id: never-cut-below-64-bytes
    before:
      - call: *bootstrap  # "yes" is a byte longer than "no", which leaves 64
        body: &tight {<<: *start, max_bytes: $holds-65.content_bytes, event_id: tight}
        as: tight
        expect: *cut
        holds: ["Rule {x*37}…"]
      - {call: *bootstrap, body: *tight, expect: $tight}
      - call: *bootstrap
        body: {<<: *start, max_bytes: $holds-64.content_bytes}
        expect: {status: empty, truncated: true}
  - id: a-later-item-is-still-tried
    before:
      - scope: firm
      - share: [firm]
      - {remember: Be kind., tags: *opening, in: firm}
      - call: *bootstrap
        body: {<<: *start, max_bytes: $holds-64.content_bytes}
        expect: {truncated: true, items: [{scope_id: $firm, truncated: false}]}
      - {call: *bootstrap, body: {<<: *start, max_bytes: 511}, status: 422}
      - {call: *bootstrap, body: {<<: *start, max_bytes: 8193}, status: 422}
