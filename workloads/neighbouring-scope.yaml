# Another Scope holds conflicting facts, written before and after ours. Nothing crosses, in either direction.
schema: powercontext.session-replay/v1
id: neighbouring-scope
sessions:
  - id: tell
    before:
      - neighbour: The staging database listens on port 6543.
      - neighbour: The staging database is wiped nightly.
      - neighbour: The staging database has one replica.
      # The same words in both Scopes, so that changing ours could change theirs.
      - remember: The staging database is wiped nightly.
      - remember: The staging database has one replica.
      - forget: wiped nightly
      - revise: {old: one replica, new: two replicas}
      - remember: The staging database listens on port 5432.
  - id: ask
    before:
      - neighbour: The staging database moved to port 7654.
      - neighbour: The mascot is an axolotl.
    query: Which port does the staging database use?
    expected_context: [5432, two replicas]
    forbidden_context: &theirs [6543, 7654, axolotl, wiped nightly, one replica]
    forbidden_memory: *theirs
  - id: search
    input: ",powercontext.search query='staging database port'"
    expected_output: [5432]
    forbidden_output: *theirs
evaluation:
  probes:
    - id: only-the-neighbour-knows
      query: What is the mascot?
      forbidden_context: *theirs
