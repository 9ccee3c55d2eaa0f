# One flush turns a backlog of Sources into Topics: it creates, joins and revises them, and cites each one's own Sources.
# A flush starts a worker, which is costly, so this one takes four windows through different stages.
schema: powercontext.session-replay/v1
id: topics-from-sources
categories: [acceptance, topics, generation]
server:
  embeddings: scripted
  settings: {RUNTIME_TOPIC_MEMORY_SOURCE_WINDOW_LIMIT: 4}
sessions:
  - id: backlog
    before:
      # The first window revises a stored Topic, and passes over a working note.
      - call: POST /v1/scopes/$scope/artifacts
        body: {family: topic-memory, content: {title: Kiln, summary: The shelf sags., detail: "The door is red.\nThe shelf sags."}}
        as: kiln
      - call: POST /v1/sources/working-notes
        body: {scope_id: $scope, source_id: note, content: "About Gossip: Nobody knows.", session_id: s, note_kind: inspection}
      - {call: POST /v1/sources/content, body: {scope_id: $scope, source_id: door, content: "About Kiln: The door is blue."}}
      - {call: POST /v1/sources/content, body: {scope_id: $scope, source_id: clay, content: "About Clay: Porcelain dries slowly."}}
      # The second joins two new Topics to each other, and a third to a stored one.
      - {call: POST /v1/sources/content, body: {scope_id: $scope, source_id: wheel, content: "About Wheel: The foot pedal squeaks."}}
      - {call: POST /v1/sources/content, body: {scope_id: $scope, source_id: wheels, content: "About Wheels: The foot pedal sticks often."}}
      - {call: POST /v1/sources/content, body: {scope_id: $scope, source_id: clays, content: "About Clays: Porcelain dries slowly in winter."}}
      - {call: POST /v1/sources/content, body: {scope_id: $scope, source_id: chat, content: Good morning.}}
      # The third goes to the planner, which revises one Topic and creates another.
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: vent, content: "About Kiln: A vent whistles. This is ambiguous."}
      - {call: POST /v1/sources/content, body: {scope_id: $scope, source_id: glaze, content: "About Glaze: Celadon runs."}}
      # The fourth is too large for one request, and has two subjects more than a reply may hold. It becomes one Topic.
      - call: POST /v1/sources/content
        body:
          scope_id: $scope
          source_id: survey
          content: >-
            About Attic: Attic checked. About Barn: Barn checked. About Cellar: Cellar checked. About Dairy: Dairy
            checked. About Forge: Forge checked. About Garage: Garage checked. About Hall: Hall checked. About
            Larder: Larder checked. About Loft: Loft checked. About Mill: Mill checked. About Nursery: Nursery
            checked.
            {é*110000}.
            About Office: Office checked. About Parlour: Parlour checked. About Porch: Porch checked. About
            Scullery: Scullery checked. About Shed: Shed checked. About Stable: Stable checked. About Study: Study
            checked. About Tower: Tower checked. About Vault: Vault checked. About Wharf: Wharf checked. About Yard:
            Yard checked.
      - call: POST /v1/topic-memory/processing/status
        body: &own {scope_id: $scope}
        expect: {source_cursor: 0, source_head: 11}
  - id: flush
    before:
      - {call: POST /v1/topic-memory/flush, body: *own, expect: {status: accepted}}
      - call: POST /v1/topic-memory/processing/status
        body: *own
        until: {state: {$not: pending}}
        within_seconds: 300
        expect: {state: idle, source_cursor: 11, block: null}
      - {call: POST /v1/topic-memory/flush, body: *own, expect: {status: idle}}
      - {call: GET /v1/scopes/$scope/artifacts/topic-memory, expect: {items: {$length: 5}}}
  - id: revised
    before:
      - call: GET /v1/scopes/$scope/artifacts/topic-memory/$kiln.artifact_id
        expect:
          revision: 3
          content: {title: Kiln, summary: A vent whistles., detail: "The shelf sags.\nThe door is blue.\nA vent whistles."}
          sources: [{source_id: vent}]
          artifacts: [{artifact_id: $kiln.artifact_id, revision: 2}]
      - call: POST /v1/topic-memory/get
        body: {scope_id: $scope, artifact: {family: topic-memory, artifact_id: $kiln.artifact_id, revision: 2}}
        expect: {detail: "The shelf sags.\nThe door is blue.", source_refs: [{source_id: door}]}
    query: door
    expected_context: [The door is blue.]
    forbidden_context: [red]
  - id: joined
    before:
      - {call: POST /v1/topic-memory/search, body: {scope_id: $scope, query: pedal}, as: found}
      - call: POST /v1/topic-memory/get
        body: {scope_id: $scope, artifact: $found.hits.0.artifact}
        expect:
          detail: "The foot pedal squeaks.\nThe foot pedal sticks often."
          source_refs: [{source_id: wheel}, {source_id: wheels}]
      - call: POST /v1/topic-memory/search
        body: {scope_id: $scope, query: winter}
        expect: {hits: [{title: Clay, artifact: {revision: 2}}]}
  - id: created
    before:
      - call: POST /v1/topic-memory/search
        body: {scope_id: $scope, query: celadon}
        expect: {hits: [{title: Glaze, matched_by: [topic_fts, topic_vector, detail_fts, detail_vector]}]}
    query: celadon gossip
    expected_context: [Celadon runs.]
    forbidden_context: [Nobody knows.]
  - id: pieced-together
    before:
      - {call: POST /v1/topic-memory/search, body: {scope_id: $scope, query: attic}, as: found}
      - call: POST /v1/topic-memory/get
        body: {scope_id: $scope, artifact: $found.hits.0.artifact}
        expect:
          detail: {$holds: [Attic checked., Nursery checked., Office checked., Wharf checked., Yard checked.]}
          source_refs: [{source_id: survey}]
