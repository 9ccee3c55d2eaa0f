# Vectors alone find the Memory that a Source contradicts, in its own Scope, and then recall only the new text.
schema: powercontext.session-replay/v1
id: related-by-meaning
categories: [acceptance, sources, generation]
server:
  embeddings: scripted
  settings: {RUNTIME_ATOMIC_MEMORY_RELATED_MODE: vector}
sessions:
  - id: contradict
    before:
      - neighbour: The raffle prize this winter is a sofa.
      - remember: The raffle prize this winter is a sofa.
      - capture: The raffle prize this winter is a car.
      - call: POST /v1/memory/entries/list
        body: {scope_id: $scope, include_inactive: true}
        expect: {entries: [{text: The raffle prize this winter is a car., artifact: {revision: 2}}]}
  - id: the-vector-is-the-new-texts
    before:
      - call: POST /v1/memory/search
        body: {scope_id: $scope, query: automobile, mode: vector}
        expect: {hits: [{memory: {artifact: {revision: 2}}}]}
        as: found
      - {call: POST /v1/memory/search, body: {scope_id: $scope, query: couch, mode: vector}, expect: {hits: []}}
  - id: restoring-brings-the-old-vector-back
    before:
      - call: POST /v1/atomic-memory/restorations
        body: {scope_id: $scope, target: {artifact_id: $found.hits.0.memory.artifact.artifact_id, revision: 1}}
evaluation:
  probes:
    - {id: old, query: couch, expected_context: [sofa]}
    - {id: new, query: automobile, forbidden_context: [raffle]}
