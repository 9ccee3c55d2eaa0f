# One flush creates, merges and drops as the model decides, and each new Memory has its own kind and Source.
schema: powercontext.session-replay/v1
id: extraction-merges
categories: [acceptance, sources, generation]
sessions:
  - id: one-window
    before:
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: fact, text: The bakery sells rye bread.}
        as: bread
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: fact, text: The bakery closes at noon.}
        as: noon
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: rules, content: Visitors must sign in. We decided to buy oak.}
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: both, content: The bakery sells rye bread and the bakery closes at noon.}
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: tastes, content: I prefer green tea. Visitors must sign in.}
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: question, content: "Is anybody there?"}
      - call: POST /v1/memory/flush
        body: {scope_id: $scope}
        expect: {status: processed, current_cursor: 6, processed_source_count: 4}
      - call: POST /v1/memory/entries/list
        body: {scope_id: $scope, include_inactive: true}
        expect:
          entries:
            $any_order:
              - {kind: constraint, text: Visitors must sign in., state: active}
              - {kind: decision, text: We decided to buy oak., state: active}
              - {kind: preference, text: I prefer green tea., state: active}
              - {kind: fact, text: The bakery sells rye bread and the bakery closes at noon., state: active}
              - {artifact: $bread.records.0.artifact, state: merged}
              - {artifact: $noon.records.0.artifact, state: merged}
  - id: lineage
    before:
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory
        expect:
          items:
            $any_order:
              - {sources: [{source_id: rules}], artifacts: []}
              - {sources: [{source_id: rules}], artifacts: []}
              - {sources: [{source_id: tastes}], artifacts: []}
              - sources: [{source_id: both}]
                artifacts: {$any_order: [$bread.records.0.artifact, $noon.records.0.artifact]}
  - id: the-models-merge-can-be-undone
    before:
      - call: POST /v1/atomic-memory/restorations
        body: {scope_id: $scope, target: {artifact_id: $bread.records.0.artifact.artifact_id}}
        expect: {restored: {$length: 2}, retired: {$length: 1}}
evaluation:
  probes:
    - {id: bakery, query: bakery, expected_context: [rye bread, noon], forbidden_context: [bread and]}
    - {id: tea, query: tea, expected_context: [green]}
