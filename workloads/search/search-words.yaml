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
      - call: &search POST /v1/atomic-memory/search
        body: {scope_id: $scope, query: cat user}  # parts of longer words
        expect: &nothing {hits: []}
      - call: *search
        body: {scope_id: $scope, query: cafe B8}  # an accent and a digit apart
        expect: *nothing
      - call: *search
        body: {scope_id: $scope, query: "{f*80} {f*82}"}
        expect: *nothing
      - call: *search
        body: {scope_id: $scope, query: pcu6237}  # how the index spells B7
        expect: *nothing
      - call: *search
        body: {scope_id: $scope, query: "?! …"}
        expect: *nothing
  - id: words-that-must-match
    before:
      - call: *search
        body: {scope_id: $scope, query: "{F*81}"}
        expect: &digest {hits: [{memory: {kind: checksum}}]}
      - call: *search
        body: {scope_id: $scope, query: checksum}  # its kind
        expect: *digest
  - id: stop-words-count-only-in-quotes
    before:
      - remember: The service is written in Go.
      - call: *search
        body: {scope_id: $scope, query: What is it in for?}
        expect: *nothing
      - call: *search
        body: {scope_id: $scope, query: 的 在}
        expect: *nothing
      - call: *search
        body: {scope_id: $scope, query: What is "Go"?}
        expect: &go {hits: [{memory: {text: The service is written in Go.}}]}
      - {call: *search, body: {scope_id: $scope, query: "What is `Go`?"}, expect: *go}
      - {call: *search, body: {scope_id: $scope, query: "What is 'Go'?"}, expect: *go}
      - {call: *search, body: {scope_id: $scope, query: "What is “Go”?"}, expect: *go}
      - {call: *search, body: {scope_id: $scope, query: "What is ‘Go’?"}, expect: *go}
  - id: a-negation-is-a-word
    before:
      - remember: Visitors are not admitted.
      - call: *search
        body: {scope_id: $scope, query: Why not?}
        expect: {hits: [{memory: {text: Visitors are not admitted.}}]}
evaluation:
  probes:
    - {id: underscore, query: USER_ID, expected_context: [category]}
    - {id: two-characters, query: b7, expected_context: [locker]}
    - {id: straight-apostrophe, query: "marta's", expected_context: [locker]}
    - {id: folded-sharp-s, query: HAUPTSTRASSE, expected_context: [locker]}
    - {id: capital-with-accent, query: CAFÉ, expected_context: [noon]}
    - {id: chinese-word, query: 钥匙, expected_context: [抽屉]}
    - {id: latin-inside-chinese, query: office, expected_context: [抽屉]}
