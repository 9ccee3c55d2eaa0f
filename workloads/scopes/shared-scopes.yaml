# A context draws on the Scopes that its own refers to: one way, one step, and only while it does. Nesting shares nothing.
schema: powercontext.session-replay/v1
id: shared-scopes
categories: [acceptance, scopes]
sessions:
  - id: nested-but-not-shared
    before:
      - scope: vendor
      - {scope: team, shares: [vendor]}
      - {scope: child, parent: scope}
      - remember: Our printer is called Inky.
      - {remember: The team printer jams on card., in: team}
      - {remember: The vendor printer costs a fortune., in: vendor}
      - {remember: The child printer is a toy., in: child}
      - call: &prepare POST /v1/context/prepare
        body: {scope_id: $child, query: printer}
        holds: [toy]
        lacks: [Inky]
    query: printer
    expected_context: [Inky]
    forbidden_context: [jams, fortune, toy]
  - id: shared
    before:
      - share: [team]
      - call: *prepare
        body: {scope_id: $team, query: printer}
        holds: [jams, fortune]
        lacks: [Inky]
      - call: POST /v1/memory/search  # a search stays at home
        body: {scope_id: $scope, query: printer}
        expect: {hits: [{memory: {text: Our printer is called Inky.}}]}
    input: ",powercontext.context query='printer'"
    expected_output: &shared [Inky, jams on card]
    expected_context: *shared
    forbidden_context: [fortune, toy]
  - id: changed-where-it-lives
    before:
      - {revise: {old: card, new: vellum}, in: team}
    query: printer
    expected_context: [vellum]
    forbidden_context: [card]
  - id: another-is-shared-instead
    before:
      - share: [child]
      - {call: *prepare, body: {scope_id: $team, query: printer}, holds: [fortune]}
    query: printer
    expected_context: [Inky, toy]
    forbidden_context: [jams]
  - id: no-longer-shared
    before:
      - share: []
    query: printer
    expected_context: [Inky]
    forbidden_context: [jams, toy]
