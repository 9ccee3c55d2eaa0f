# Of clients that change one Memory at the same time, from the same reading of it, just one succeeds.
schema: powercontext.session-replay/v1
id: writers-on-one-memory
categories: [acceptance, races]
sessions:
  - id: three-revisions
    before:
      - remember: The stage curtain is grey.
      - together:
          - revise: {old: grey, new: red}
          - revise: {old: grey, new: blue}
          - revise: {old: grey, new: gold}
      - call: POST /v1/atomic-memory/list
        body: {scope_id: $scope}
        expect: {items: [{artifact: {revision: 2}}]}
    forbidden_memory: [grey]
  - id: two-forgets-then-two-restorations
    before:
      - together: [forget: curtain, forget: curtain]
      - together: [restore: curtain, restore: curtain]
      - call: POST /v1/atomic-memory/list
        body: {scope_id: $scope}
        expect: {items: [{artifact: {revision: 3}, state_version: 2}]}
  - id: two-merges-that-share-an-input
    before:
      - {remember: "Spotlight {n} works.", repeat: 3}
      - together:
          - {merge: [Spotlight 1, Spotlight 2], into: The left pair of lamps works.}
          - {merge: [Spotlight 2, Spotlight 3], into: The right pair of lamps works.}
      - call: POST /v1/atomic-memory/list
        body: {scope_id: $scope, states: [merged]}
        expect: {items: {$length: 2, $holds: [Spotlight 2]}}
  - id: a-merge-beside-a-revision
    # Either may win, and what Memory then holds must be the winner's doing alone.
    before:
      - {remember: "Trapdoor {n} is bolted.", repeat: 2}
      - together:
          - {merge: [Trapdoor 1, Trapdoor 2], into: Both trapdoors are bolted.}
          - revise: {old: Trapdoor 1 is bolted, new: Trapdoor 1 is open}
    forbidden_memory: [Trapdoor 1 is bolted]
