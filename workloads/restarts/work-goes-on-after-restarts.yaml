# After a kill and after a clean stop, everything is as it was, and paging, tagging and flushing go on where they were.
schema: powercontext.session-replay/v1
id: work-goes-on-after-restarts
categories: [acceptance, restarts, generation]
sessions:
  - id: work
    before:
      - capture: The greenhouse is watered at dawn. The greenhouse heater burns paraffin.
      - forget: paraffin
      - call: POST /v1/scopes/$scope/artifacts
        body: {family: atomic-memory, content: {kind: fact, text: The greenhouse grows melons.}}
        as: crop
      - revise: {old: melons, new: peppers}
      - {call: &tags GET /v1/scopes/$scope/artifacts/atomic-memory/$crop.artifact_id/tags, as: tags}
      - call: &tag PUT /v1/scopes/$scope/artifacts/atomic-memory/$crop.artifact_id/tags
        headers: {If-Match: $tags.etag}
        body: {tags: [crop]}
        as: tags
      - {call: POST /v1/atomic-memory/list, body: {scope_id: $scope}, as: all}
      - {call: POST /v1/atomic-memory/list, body: {scope_id: $scope, limit: 1}, as: page}
      - {call: "GET /v1/scopes/$scope/sources?limit=2", as: sources}
      - {call: &history GET /v1/scopes/$scope/artifacts/atomic-memory/$crop.artifact_id/revisions, as: history}
      - &unflushed
        call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: unflushed, content: The greenhouse is watered at dusk.}
        expect: {position: 4}
  - id: after-a-kill
    before:
      - restart: kill
      - {call: *history, expect: $history}
      - {call: *tags, expect: $tags}
      - call: POST /v1/atomic-memory/list
        body: {scope_id: $scope, cursor: $page.next_cursor}
        expect: {items: [$all.items.1], next_cursor: null}
      - call: GET /v1/scopes/$scope/sources?limit=2&cursor=$sources.next_cursor
        expect: {items: [{position: 3}], next_cursor: null}
      - *unflushed
      - call: POST /v1/memory/flush
        body: {scope_id: $scope}
        expect: {previous_cursor: 1, current_cursor: 4, processed_source_count: 1}
      - {call: *tag, headers: {If-Match: $tags.etag}, body: {tags: [crop, summer]}}
    expected_memory: [dusk, peppers]
    forbidden_memory: [dawn, paraffin]
  - id: after-a-clean-stop
    before:
      - restart: clean
      - {call: POST /v1/memory/flush, body: {scope_id: $scope}, expect: {status: idle, current_cursor: 4}}
      - call: POST /v1/memory/search
        body: {scope_id: $scope, query: greenhouse, tag_filter: {tags: [summer]}}
        expect: {hits: [{memory: {text: The greenhouse grows peppers.}}]}
      - call: POST /v1/atomic-memory/restorations
        body: {scope_id: $scope, target: {artifact_id: $crop.artifact_id, revision: 1}}
        expect: {restored: [{revision: 3}]}
    input: ",powercontext.context query=greenhouse"
    expected_output: [dusk, melons]
    forbidden_output: [dawn, paraffin, peppers]
