# A Memory's text and kind are kept up to their limits, and a write past a limit is refused and leaves nothing.
schema: powercontext.session-replay/v1
id: what-a-memory-may-hold
categories: [acceptance, memory]
sessions:
  - id: at-the-limits
    before:
      # The limit counts bytes, after trimming.
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: "{k*128}", text: " {é*4096} "}
        expect:
          changed: true
          records:
            - artifact: {family: atomic-memory, revision: 1}
              kind: "{k*128}"
              text: "{é*4096}"
              state: active
              state_version: 0
              merged_into_id: null
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: House Rule, text: "The cafe\u0301 shuts at six.\n  Lock  both doors.\n"}
        expect: {records: [{kind: House Rule, text: "The caf\u00e9 shuts at six.\n  Lock  both doors."}]}
      - call: POST /v1/scopes/$scope/artifacts
        body: {family: atomic-memory, content: {kind: k, text: x}}
        status: 201
        expect: {scope_id: $scope, family: atomic-memory, revision: 1, artifacts: []}
        as: shortest
  - id: past-the-limits
    before:
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: fact, text: "{é*4096}x"}
        status: 422
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: fact, text: " \n "}
        status: 422
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: "{k*129}", text: The kind is too long.}
        status: 422
      - call: POST /v1/scopes/$scope/artifacts
        body: {family: atomic-memory, content: {kind: " ", text: The kind is blank.}}
        status: 422
      - call: POST /v1/scopes/$scope/artifacts
        body: {family: atomic-memory, content: {kind: fact, text: "{x*8193}"}}
        status: 422
      - call: PUT /v1/scopes/$scope/artifacts/atomic-memory/$shortest.artifact_id
        headers: {If-Match: $shortest.etag}
        body: {content: {kind: fact, text: "{x*8193}"}}
        status: 422
  - id: calls-of-the-old-api
    # These must fail aloud, or an old client would believe that it had changed something.
    before:
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: fact, text: The precondition was ignored., expected_revision: 1}
        status: 422
        expect: &unsupported {error: {code: legacy_memory_operation_unsupported}}
      - call: POST /v1/memory/entries/revise
        body:
          scope_id: $scope
          citation: &citation
            memory_ref: {family: memory, artifact_id: memory, revision: 1}
            entry_id: $shortest.artifact_id
            entry_version_id: first
          kind: fact
          text: The old call went through.
        status: 422
        expect: *unsupported
      - call: POST /v1/memory/entries/retire
        body: {scope_id: $scope, citation: *citation}
        status: 422
        expect: *unsupported
      - call: POST /v1/memory/entries/get
        body:
          scope_id: $scope
          target: {type: memory_entry, family: memory, artifact_id: memory, entry_id: $shortest.artifact_id}
        status: 404
  - id: refusals-left-nothing
    before:
      - call: POST /v1/memory/entries/list
        body: {scope_id: $scope, include_inactive: true}
        expect: {entries: {$any_order: [{text: "{é*4096}"}, {kind: House Rule}, {kind: k, text: x}]}}
      - call: GET /v1/scopes/$scope/sources
        expect: {items: [{position: 1}, {position: 2}, {position: 3}]}
