# What PowerContext 1.3.0 stored is kept by an upgrade, is found by the new index, and can be worked on.
schema: powercontext.session-replay/v1
id: upgrade-from-1-3
categories: [acceptance, restarts, generation]
server:
  starts_on: 1.3.0
  embeddings: scripted
sessions:
  - id: on-the-old-build
    before:
      - scope: annex
      - {remember: The annex library lends films., in: annex}
      - share: [annex]
      - capture: The library opens at nine. The library fine is two coins.
      - forget: two coins
      - remember: 图书馆的钥匙在前台。
      - {remember: "Library shelf {n} holds atlases.", repeat: 2}
      - {merge: [shelf 1, shelf 2], into: Both library shelves hold atlases.}
      - call: POST /v1/scopes/$scope/artifacts
        body: {family: atomic-memory, content: {kind: decision, text: The library catalogue runs on paper.}}
        as: catalogue
      - revise: {old: paper, new: DB terminals}
      - {tag: catalogue, tags: [Systems]}
      - &unflushed
        call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: unflushed, content: The library opens at ten.}
        expect: {position: 7}
      - {call: POST /v1/memory/entries/list, body: &all {scope_id: $scope, include_inactive: true}, as: stored}
  - id: all-is-kept
    before:
      - restart: upgrade
      - {call: POST /v1/memory/entries/list, body: *all, expect: $stored}
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory/$catalogue.artifact_id/revisions/1
        expect: {content: {kind: decision, text: The library catalogue runs on paper.}, sources: $catalogue.sources}
      - call: POST /v1/memory/search
        body: {scope_id: $scope, query: library, tag_filter: {tags: [systems]}}
        expect: {hits: [{memory: {artifact: {artifact_id: $catalogue.artifact_id, revision: 2}}}]}
      # The two builds split these into words differently.
      - {call: POST /v1/memory/search, body: {scope_id: $scope, query: 钥匙, mode: fts}, holds: [图书馆的钥匙在前台。]}
      - {call: POST /v1/memory/search, body: {scope_id: $scope, query: DB, mode: fts}, holds: [terminals]}
      - {call: POST /v1/memory/search, body: {scope_id: $annex, query: movie, mode: vector}, holds: [films]}
  - id: work-goes-on
    before:
      - *unflushed
      - call: POST /v1/memory/flush
        body: {scope_id: $scope}
        expect: {previous_cursor: 1, current_cursor: 7, processed_source_count: 1}
      - restore: shelf 1
      - revise: {old: DB terminals, new: tablets}
evaluation:
  probes:
    - id: library
      query: library
      expected_context: [at ten, shelf 1, shelf 2, tablets, lends films]
      forbidden_context: [nine, coins, Both library shelves, paper, terminals]
