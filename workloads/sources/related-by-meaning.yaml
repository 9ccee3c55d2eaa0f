# With embeddings, either vectors or words find the Memory that a Source contradicts, and only in its own Scope.
schema: powercontext.session-replay/v1
id: related-by-meaning
categories: [acceptance, sources, generation]
server:
  embeddings: scripted
sessions:
  - id: by-vectors-alone
    before:
      # All that the two statements share are stop words, which a search by words leaves out.
      - neighbour: The second new one is a sofa.
      - remember: The second new one is a sofa.
      - capture: The second new one is a car.
      - &list
        call: POST /v1/memory/entries/list
        body: {scope_id: $scope, include_inactive: true}
        expect: {entries: [{text: The second new one is a car., artifact: {revision: 2}}]}
      - {call: POST /v1/memory/search, body: {scope_id: $scope, query: couch, mode: vector}, expect: {hits: []}}
    query: automobile
    expected_context: [car]
  - id: a-statement-of-stop-words-alone
    before:
      - capture: The second new one is a first.
      - {<<: *list, expect: {entries: [{text: The second new one is a first., artifact: {revision: 3}}]}}
  - id: by-words-alone
    before:
      # The long names leave a cosine of about 0.33, where 0.5 is needed.
      - neighbour: The raffle winner is Anouk Berit Cleo Dunmore.
      - remember: The raffle winner is Anouk Berit Cleo Dunmore.
      - capture: The raffle winner is Emil Farid Gus Halloway.
      - {<<: *list, expect: {entries: {$any_order: [{artifact: {revision: 2}}, {artifact: {revision: 3}}]}}}
    query: raffle winner
    expected_context: [Halloway]
    forbidden_context: [Dunmore]
