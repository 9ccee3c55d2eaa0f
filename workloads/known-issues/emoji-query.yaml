# An emoji should find the fact that holds it. PowerContext 1.4.1 indexes only letters and digits, and finds nothing.
schema: powercontext.session-replay/v1
id: emoji-query
categories: [known-issue]
sessions:
  - id: ask
    before:
      - remember: A 🦀 on a ticket means that it needs a rewrite.
    query: 🦀
    expected_context: [needs a rewrite]
