# A forgotten fact stays gone, in every revision and after later writes. The facts beside it stay.
schema: powercontext.session-replay/v1
id: forgotten-fact
sessions:
  - id: ask-before
    before:
      - remember: The studio door opens with a brass key.
      - remember: The studio door code is 4417.
      - remember: The studio door alarm is set by Monday's cleaner.
      - revise: {old: Monday's cleaner, new: the night porter}
      - remember: The studio door is painted green.
    query: &ask What do we know about the studio door?
    expected_context: [4417, night porter]
  - id: ask-after
    before:
      - forget: code is 4417
      - forget: night porter
    query: *ask
    expected_context: &kept [brass key, painted green]
    forbidden_context: &gone [4417, night porter, cleaner]
  - id: search
    before:
      - remember: The studio door sticks in wet weather.
    input: ",powercontext.search query='studio door'"
    expected_output: *kept
    forbidden_output: *gone
    forbidden_memory: *gone
evaluation:
  probes:
    - id: by-its-own-words
      query: The studio door code is 4417.
      forbidden_context: *gone
