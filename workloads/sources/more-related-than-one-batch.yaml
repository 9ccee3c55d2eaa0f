# A correction reaches all 21 copies of a fact, though the model is shown only 20 related Memories at a time.
schema: powercontext.session-replay/v1
id: more-related-than-one-batch
categories: [acceptance, sources, generation]
sessions:
  - id: correct-the-copies
    before:
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: fact, text: The night bus stops at Millgate.}
        repeat: 21
      - capture: The night bus stops at Fernhill.
      - call: POST /v1/atomic-memory/list
        body: {scope_id: $scope}
        expect: {items: [{text: The night bus stops at Fernhill.}]}
      - call: POST /v1/atomic-memory/list
        body: {scope_id: $scope, states: [merged]}
        expect: {items: {$length: 21}}
evaluation:
  probes:
    - {id: stop, query: night bus, expected_context: [Fernhill], forbidden_context: [Millgate]}
