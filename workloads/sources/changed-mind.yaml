# A later Source that contradicts a Memory revises it and is cited, and no bystander or other Scope is touched.
schema: powercontext.session-replay/v1
id: changed-mind
categories: [acceptance, sources, generation]
sessions:
  - id: tell
    before:
      - neighbour: The reading group meets on Monday.
      - remember: The reading group borrows its books from the college.
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: monday, content: The reading group meets on Monday.}
      - &flush {call: POST /v1/memory/flush, body: {scope_id: $scope}}
      - call: POST /v1/memory/search
        body: {scope_id: $scope, query: Monday}
        expect: {hits: [{memory: {text: The reading group meets on Monday., artifact: {revision: 1}}}]}
        as: found
  - id: say-it-again
    before:
      - capture: The reading group meets on Monday.
      - call: POST /v1/memory/search
        body: {scope_id: $scope, query: Monday}
        expect: {hits: [{memory: $found.hits.0.memory}]}
  - id: contradict-it
    before:
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: thursday, content: The reading group meets on Thursday.}
      - *flush
      - call: &read GET /v1/scopes/$scope/artifacts/atomic-memory/$found.hits.0.memory.artifact.artifact_id
        expect:
          revision: 2
          content: {kind: fact, text: The reading group meets on Thursday.}
          sources: [{source_type: content, source_id: thursday}]
          artifacts: [$found.hits.0.memory.artifact]
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory/$found.hits.0.memory.artifact.artifact_id/revisions/1
        expect: {sources: [{source_id: monday}], artifacts: []}
    forbidden_memory: [Monday]
  - id: twice-in-one-window
    before:
      # The order of the journal decides, and not that of the IDs.
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: z, content: The reading group meets on Friday. The host is Imke.}
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: a, content: The reading group meets on Sunday. The host is Tomaso.}
      - *flush
      - call: *read
        expect: {revision: 3, content: {text: The reading group meets on Sunday.}, sources: [{source_id: a}]}
      - call: POST /v1/memory/entries/list
        body: {scope_id: $scope, include_inactive: true}
        expect:
          entries:
            $any_order:
              - {text: The reading group meets on Sunday., state: active, state_version: 0}
              - {text: The host is Tomaso., artifact: {revision: 1}}
              - {text: The reading group borrows its books from the college., artifact: {revision: 1}}
  - id: a-forgotten-memory-is-left-alone
    before:
      - forget: Tomaso
      - capture: The host is Ruaridh.
      - call: POST /v1/atomic-memory/list
        body: {scope_id: $scope, states: [forgotten]}
        expect: {items: [{text: The host is Tomaso., artifact: {revision: 1}}]}
    expected_memory: [Ruaridh]
evaluation:
  probes:
    - id: group
      query: reading group
      expected_context: [Sunday, college]
      forbidden_context: [Monday, Thursday, Friday]
