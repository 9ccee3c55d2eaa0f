# More entries than one page of 100: each is listed once, the oldest and newest are recalled, and each search keeps to its limit.
schema: powercontext.session-replay/v1
id: more-than-one-page
sessions:
  - id: tell
    before:
      - remember: The oldest parcel holds a theodolite.
      - remember: Parcel {n} waits in the depot.
        repeat: 110
      - remember: The newest parcel holds a harmonium.
    expected_memory: [theodolite, harmonium]
  - id: search-limits
    before:
      - {call: &search POST /v1/atomic-memory/search, body: &ask {scope_id: $scope, query: parcel}, expect: {hits: {$length: 20}}}
      - {call: *search, body: {<<: *ask, limit: 100}, expect: {hits: {$length: 100}}}
      - {call: *search, body: {<<: *ask, limit: 101}, status: 422}
      - {call: &plugins-search POST /v1/memory/search, body: *ask, expect: {hits: {$length: 10}}}
      - {call: *plugins-search, body: {<<: *ask, limit: 50}, expect: {hits: {$length: 50}}}
      - {call: *plugins-search, body: {<<: *ask, limit: 51}, status: 422}
      - call: &general POST /v1/scopes/$scope/artifacts/atomic-memory/search
        body: {query: parcel}
        expect: {results: {$length: 10}}
      - {call: *general, body: {query: parcel, limit: 100}, expect: {results: {$length: 100}}}
      - {call: *general, body: {query: parcel, limit: 101}, status: 422}
  - id: a-large-scope-keeps-to-itself  # from 65 entries on, SQLite searches in another way
    before:
      - neighbour: A stray parcel holds a sextant.
    query: stray parcel
    forbidden_context: [sextant]
evaluation:
  probes:
    - {id: oldest, query: oldest parcel, expected_first: theodolite}
    - {id: middle, query: parcel 57, expected_first: Parcel 57 waits}
    - {id: newest, query: newest parcel, expected_first: harmonium}
