# Listings give just the states and kind that are asked for, and their pages neither skip nor repeat.
schema: powercontext.session-replay/v1
id: listing-filters
categories: [acceptance, memory]
sessions:
  - id: one-in-each-state
    before:
      - scope: other
      - {remember: Room 9 is in another building., in: other}
      - {remember: "Room {n} is booked.", repeat: 4}
      - {remember: Room 5 is booked., kind: Fact}
      - {merge: [Room 1, Room 2], into: The undone merge.}
      - undo_merge: undone
      - {merge: [Room 1, Room 2], into: The lasting merge.}
      - forget: Room 3
  - id: by-state
    before:
      - call: &list POST /v1/atomic-memory/list
        body: {scope_id: $scope}
        expect: {items: {$length: 3, $holds: [lasting, Room 4, Room 5]}, next_cursor: null}
        as: active
      - {call: *list, body: {scope_id: $scope, states: [forgotten]}, expect: {items: [{text: Room 3 is booked.}]}}
      - {call: *list, body: {scope_id: $scope, states: [retired]}, expect: {items: [{text: The undone merge.}]}}
      - call: *list
        body: {scope_id: $scope, states: [merged]}
        expect: {items: {$length: 2, $holds: [Room 1, Room 2]}}
      - call: *list
        body: {scope_id: $scope, states: [forgotten, active]}
        expect: {items: {$length: 4, $holds: [lasting, Room 3, Room 4, Room 5]}}
        as: unmerged
      - {call: *list, body: {scope_id: $scope, states: []}, status: 422}
  - id: by-kind
    before:
      - {call: *list, body: {scope_id: $scope, kind: Fact}, expect: {items: [{text: Room 5 is booked.}]}}
      - call: *list
        body: {scope_id: $scope, kind: fact, states: [active, retired], limit: 3}
        expect: {items: {$length: 3, $holds: [undone, lasting, Room 4]}, next_cursor: null}
  - id: pages
    before:
      - call: *list
        body: {scope_id: $scope, limit: 2}
        expect: {items: [$active.items.0, $active.items.1]}
        as: page
      - call: *list
        body: &next {scope_id: $scope, limit: 1, cursor: $page.next_cursor}
        expect: {items: [$active.items.2], next_cursor: null}
      - {call: *list, body: {scope_id: $scope, limit: 101}, status: 422}
  - id: a-cursor-keeps-to-its-listing
    before:
      - &refused {call: *list, status: 400, expect: {error: {code: invalid_cursor}}, body: {<<: *next, kind: fact}}
      - {<<: *refused, body: {<<: *next, states: [forgotten]}}
      - {<<: *refused, body: {<<: *next, scope_id: $other}}
      - {<<: *refused, body: {<<: *next, cursor: "${page.next_cursor}A"}}  # with another signature
  - id: legacy-entries
    before:
      - {call: POST /v1/memory/entries/list, body: {scope_id: $scope}, expect: {entries: $active.items}}
      - call: POST /v1/memory/entries/list
        body: {scope_id: $scope, include_inactive: true, limit: 100}
        expect: {entries: {$length: 7}, next_cursor: null}
        as: all
      - call: POST /v1/memory/entries/list
        body: {scope_id: $scope, include_inactive: true, limit: 5}
        as: page
      - call: POST /v1/memory/entries/list
        body: {scope_id: $scope, include_inactive: true, cursor: $page.next_cursor}
        expect: {entries: [$all.entries.5, $all.entries.6], next_cursor: null}
  - id: artifacts-leave-out-merged-and-retired
    before:
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory?limit=3
        expect: {items: [$unmerged.items.0.artifact, $unmerged.items.1.artifact, $unmerged.items.2.artifact]}
        as: page
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory?limit=1&cursor=$page.next_cursor
        expect: {items: [$unmerged.items.3.artifact], next_cursor: null}
      - {call: "GET /v1/scopes/$other/artifacts/atomic-memory?cursor=$page.next_cursor", status: 400}
      - {call: GET /v1/scopes/$scope/artifacts/experience, expect: {items: []}}
