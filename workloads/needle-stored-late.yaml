# The last fact stored must outrank twenty-four earlier ones, though its question was asked before it existed.
schema: powercontext.session-replay/v1
id: needle-stored-late
sessions:
  - id: ask-too-soon
    before:
      - remember: Ferry timetable {n} is pinned up at the pier.
        repeat: 24
    query: Who prints the winter ferry timetable?
    forbidden_context: [Halvorsen]
  - id: tell
    before:
      - remember: For a decade the Halvorsen family has printed the winter ferry timetable.
  - id: ask
    query: Who prints the winter ferry timetable?
    expected_context: [Halvorsen]
evaluation:
  probes:
    - id: best-first
      query: winter ferry timetable
      expected_first: Halvorsen
