# Quotes should narrow a question to what they hold. PowerContext 1.4.1 counts each quoted word by itself, stop words too,
# so a title recalls whatever shares its "of" and "the".
schema: powercontext.session-replay/v1
id: quoted-words
categories: [known-issue]
sessions:
  - id: ask
    before:
      - remember: The book club is reading "Salt of the Marsh".
      - remember: The lid of the freezer is broken.
    query: '"Salt of the Marsh"'
    expected_context: [book club]
    forbidden_context: [freezer]
