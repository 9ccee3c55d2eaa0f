# Each Source is kept once, exactly as sent and in the order of its arrival, however often it is sent.
schema: powercontext.session-replay/v1
id: source-journal
categories: [acceptance, sources]
sessions:
  - id: capture-twice
    before:
      - scope: other
      - &capture
        call: POST /v1/sources/content
        body: &log {scope_id: $scope, source_id: log, content: " The pump ran dry.\n", metadata: {shift: night}}
        status: 202
        expect: {status: accepted, source: {name: content, source_id: log}, position: 1}
      - *capture
      - &conflict
        call: POST /v1/sources/content
        body: {<<: *log, content: The pump ran well.}
        status: 409
        expect: {error: {code: source_conflict}}
      - {<<: *conflict, body: {<<: *log, metadata: {shift: day}}}
  - id: an-id-has-its-case-and-its-scope
    before:
      - {<<: *capture, body: {<<: *log, source_id: LOG, content: The valve stuck.}, expect: {position: 2}}
      - {<<: *capture, body: {<<: *log, scope_id: $other, content: The other pump is new.}}
      - call: GET /v1/scopes/$scope/sources/content/log
        expect: {scope_id: $scope, source_id: log, content: " The pump ran dry.\n", position: 1}
      - {call: GET /v1/scopes/$other/sources/content/log, expect: {content: The other pump is new.}}
      - {call: GET /v1/scopes/$other/sources/content/LOG, status: 404}
  - id: limits
    before:
      - {<<: *capture, body: {scope_id: $other, source_id: "{i*256}", content: "{x*200000}"}, expect: {position: 2}}
      - {call: POST /v1/sources/content, body: {<<: *log, source_id: long, content: "{x*200001}"}, status: 422}
      - {call: POST /v1/sources/content, body: {<<: *log, source_id: "{i*257}"}, status: 422}
      - {call: POST /v1/sources/content, body: {<<: *log, source_id: blank, content: " "}, status: 422}
      - {call: POST /v1/scopes/$scope/sources, body: {content: " "}, status: 422}
  - id: sources-of-other-kinds
    before:
      - call: POST /v1/scopes/$scope/sources
        body: {content: &reading {gauge: [1, 2.5, null], sealed: true}}
        status: 201
        expect: {source_type: content, content: *reading, position: 3}
        as: json
      - &note
        call: POST /v1/sources/working-notes
        body: &seal {scope_id: $scope, source_id: note, content: Check the seal., session_id: one, note_kind: inspection}
        status: 202
        expect: {position: 4}
      - *note
      - {call: POST /v1/sources/working-notes, body: {<<: *seal, session_id: two}, status: 409}
      - {call: POST /v1/sources/working-notes, body: {<<: *seal, note_kind: unresolved}, status: 409}
      - {call: POST /v1/sources/working-notes, body: {<<: *seal, expires_at: "2001-01-01T00:00:00Z"}, status: 409}
      - call: POST /v1/sources/working-notes
        body: {<<: *seal, source_id: expired, expires_at: "2001-01-01T00:00:00Z"}
        status: 422
  - id: pages-end-where-the-journal-did
    before:
      - call: GET /v1/scopes/$scope/sources?limit=2
        expect: {items: [{source_id: log, position: 1}, {source_id: LOG, content: The valve stuck., position: 2}]}
        as: page
      - {<<: *note, body: {<<: *seal, source_id: late, expires_at: "2999-01-01T00:00:00Z"}, expect: {position: 5}}
      - call: GET /v1/scopes/$scope/sources?limit=2&cursor=$page.next_cursor
        expect: {items: [$json, {source_id: note, content: Check the seal.}], next_cursor: null}
      - {call: "GET /v1/scopes/$other/sources?limit=2&cursor=$page.next_cursor", status: 400}
      - {call: "GET /v1/scopes/$scope/sources?limit=100", expect: {items: {$length: 5}, next_cursor: null}}
  - id: a-source-is-no-memory-yet
    before:
      - {call: POST /v1/memory/search, body: {scope_id: $scope, query: pump}, expect: {hits: []}}
