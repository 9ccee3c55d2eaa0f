# Every listing and search that filters by tags gives the same Memory, through revising, forgetting and untagging.
schema: powercontext.session-replay/v1
id: tag-filters
categories: [acceptance, memory]
sessions:
  - id: tag
    before:
      - remember: Parcel 4 is at the depot.
      - call: POST /v1/scopes/$scope/artifacts
        body: {family: atomic-memory, content: {kind: fact, text: "Parcel {n} is at the depot."}}
        repeat: 3
        as: parcel{n}
      - {call: "GET /v1/scopes/$scope/artifacts/atomic-memory/$parcel{n}.artifact_id/tags", repeat: 3, as: "tags{n}"}
      - call: PUT /v1/scopes/$scope/artifacts/atomic-memory/$parcel1.artifact_id/tags
        headers: {If-Match: $tags1.etag}
        body: {tags: [Fragile, urgent]}
        as: tags1
      - call: PUT /v1/scopes/$scope/artifacts/atomic-memory/$parcel2.artifact_id/tags
        headers: {If-Match: $tags2.etag}
        body: {tags: [fragile]}
      - call: PUT /v1/scopes/$scope/artifacts/atomic-memory/$parcel3.artifact_id/tags
        headers: {If-Match: $tags3.etag}
        body: {tags: [urgent, heavy]}
  - id: all-of-the-tags
    before:
      - call: POST /v1/memory/entries/list
        body: {scope_id: $scope, tag_filter: {tags: &both [FRAGILE, urgent]}}
        expect: {entries: [{text: Parcel 1 is at the depot.}]}
      - call: POST /v1/memory/search
        body: {scope_id: $scope, query: parcel, tag_filter: {tags: *both}}
        expect: {hits: [{memory: {text: Parcel 1 is at the depot.}}]}
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory?tag=FRAGILE&tag=urgent
        expect: {items: [{artifact_id: $parcel1.artifact_id}]}
      - call: &query POST /v1/scopes/$scope/artifact-tags/query
        body: {tags: *both, limit: 1}
        expect: {items: [{tags: [Fragile, urgent], target: {artifact_id: $parcel1.artifact_id}}], next_cursor: null}
  - id: any-of-the-tags
    before:
      - call: POST /v1/memory/entries/list
        body: {scope_id: $scope, tag_filter: &either {tags: *both, match: any}}
        expect: {entries: {$length: 3, $lacks: [Parcel 4]}}
      - call: POST /v1/memory/search
        body: {scope_id: $scope, query: parcel, tag_filter: *either}
        expect: {hits: {$length: 3, $lacks: [Parcel 4]}}
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory?tag=FRAGILE&tag=urgent&tag_match=any&limit=2
        as: heads
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory?tag=FRAGILE&tag=urgent&tag_match=any&cursor=$heads.next_cursor
        expect: {items: {$length: 1}, next_cursor: null}
        as: rest
      # Both listings go by ID.
      - call: *query
        body: {<<: *either, limit: 2}
        as: page
        expect:
          items: [{target: {artifact_id: $heads.items.0.artifact_id}}, {target: {artifact_id: $heads.items.1.artifact_id}}]
      - call: *query
        body: {<<: *either, cursor: $page.next_cursor}
        expect: {items: [{target: {artifact_id: $rest.items.0.artifact_id}}], next_cursor: null}
  - id: a-cursor-keeps-to-its-filter
    before:
      - {call: *query, body: {tags: *both, cursor: $page.next_cursor}, status: 400}
      - {call: "GET /v1/scopes/$scope/artifacts/atomic-memory?tag=heavy&cursor=$heads.next_cursor", status: 400}
  - id: other-scopes-and-families
    before:
      - scope: other
      - {call: POST /v1/scopes/$other/artifact-tags/query, body: *either, expect: {items: []}}
      - {call: *query, body: {<<: *either, families: [experience]}, expect: {items: []}}
  - id: tags-outlive-changes
    before:
      - revise: {old: Parcel 2 is at the depot, new: Parcel 2 is on the van}
      - forget: Parcel 1
      - call: *query
        body: {tags: [fragile]}
        expect: {items: [{reference: {artifact_id: $parcel2.artifact_id, revision: 2}}]}
      - {call: *query, body: {tags: [fragile], include_inactive: true}, expect: {items: {$length: 2}}}
      # Retagging a forgotten Memory does not revive it, and counts once it is restored.
      - call: PUT /v1/scopes/$scope/artifacts/atomic-memory/$parcel1.artifact_id/tags
        headers: {If-Match: $tags1.etag}
        body: {tags: [urgent]}
        as: tags1
      - &urgent
        call: POST /v1/memory/search
        body: {scope_id: $scope, query: parcel, tag_filter: {tags: [urgent]}}
        expect: {hits: [{memory: {text: Parcel 3 is at the depot.}}]}
      - call: POST /v1/atomic-memory/restorations
        body: {scope_id: $scope, target: {artifact_id: $parcel1.artifact_id}}
      - {<<: *urgent, expect: {hits: {$length: 2, $holds: [Parcel 1, Parcel 3]}}}
      - call: POST /v1/memory/search
        body: {scope_id: $scope, query: parcel, tag_filter: {tags: [fragile]}}
        expect: {hits: [{memory: {text: Parcel 2 is on the van.}}]}
  - id: untag
    before:
      - call: PUT /v1/scopes/$scope/artifacts/atomic-memory/$parcel1.artifact_id/tags
        headers: {If-Match: $tags1.etag}
        body: {tags: []}
      - *urgent
