# A hyphenated word should count as one. PowerContext 1.4.1 splits it, so one ticket recalls another, and a word whose
# parts are all stop words finds nothing.
schema: powercontext.session-replay/v1
id: hyphenated-words
categories: [known-issue]
sessions:
  - id: another-ticket
    before:
      - remember: OSPREY-41 was closed as a duplicate.
    query: OSPREY-42
    forbidden_context: [duplicate]
  - id: parts-that-are-stop-words
    before:
      - remember: Each one-on-one lasts half an hour.
    query: one-on-one
    expected_context: [half an hour]
