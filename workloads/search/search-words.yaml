# A search matches whole words of any length or script, whatever their letter case.
schema: powercontext.session-replay/v1
id: search-words
categories: [acceptance, search]
sessions:
  - id: words-that-must-not-match
    before:
      - remember: Sort each category by user_id.
      - remember: Marta’s locker is B7, on Hauptstraße.
      - remember: Café orders close at noon.
      - remember: 仓库的钥匙在北京office抽屉里。
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: checksum, text: "Nightly digest: {f*81}"}
      - {search: cat user, hits: []}  # parts of longer words
      - {search: cafe B8, hits: []}  # an accent and a digit apart
      - call: &search POST /v1/atomic-memory/search
        body: {scope_id: $scope, query: "{f*80} {f*82}"}
        expect: {hits: []}
      - {search: pcu6237, hits: []}  # how the index spells B7
      - {search: "?! …", hits: []}
  - id: words-that-must-match
    before:
      - call: *search
        body: {scope_id: $scope, query: "{F*81}"}
        expect: {hits: [{memory: {kind: checksum}}]}
      - {search: checksum, hits: [digest]}  # its kind
  - id: stop-words-count-only-in-quotes
    before:
      - remember: The service is written in Go.
      - {search: 'What is it in for?', hits: []}
      - {search: 的 在, hits: []}
      - {search: 'What is "Go"?', hits: [service]}
      - {search: "What is `Go`?", hits: [service]}
      - {search: "What is 'Go'?", hits: [service]}
      - {search: "What is “Go”?", hits: [service]}
      - {search: "What is ‘Go’?", hits: [service]}
  - id: a-negation-is-a-word
    before:
      - remember: Visitors are not admitted.
      - {search: 'Why not?', hits: [admitted]}
evaluation:
  probes:
    - {id: underscore, query: USER_ID, expected_context: [category]}
    - {id: two-characters, query: b7, expected_context: [locker]}
    - {id: straight-apostrophe, query: "marta's", expected_context: [locker]}
    - {id: folded-sharp-s, query: HAUPTSTRASSE, expected_context: [locker]}
    - {id: capital-with-accent, query: CAFÉ, expected_context: [noon]}
    - {id: chinese-word, query: 钥匙, expected_context: [抽屉]}
    - {id: latin-inside-chinese, query: office, expected_context: [抽屉]}
