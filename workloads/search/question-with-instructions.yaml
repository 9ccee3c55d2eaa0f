# Stock instructions to the agent around a question do not hide its facts.
# Each question shares one word with its fact, so any word of an instruction that counted would lose it.
schema: powercontext.session-replay/v1
id: question-with-instructions
categories: [acceptance, search]
sessions:
  - id: tell
    before:
      - remember: Builds of Osprey are signed with the amber key.
      - remember: Contractors never invoke external tools on the mainframe.
      - remember: Never feed the office carp.
evaluation:
  probes:
    - id: no-instructions
      query: What certifies Osprey?
      expected_context: &key [amber key]
    - id: on-the-answer
      query: What certifies Osprey? Answer concisely. If the evidence is unavailable, say unknown.
      expected_context: *key
    - id: before-the-question
      query: "Use only the provided information.\nIf no context is available, say so\nWhat certifies Osprey?"
      expected_context: *key
    - id: prohibitions
      query: >-
        What certifies Osprey? Do not call tools, read local files, or delegate. Don't inspect prior sessions.
        Never use any tools. Avoid running commands and creating tasks.
      expected_context: *key
    - id: an-instruction-alone-is-the-question
      query: Never invoke external tools.
      expected_context: [mainframe]
    - id: other-prohibitions-are-kept
      query: Why? Never delegate or feed carp. Answer briefly.
      expected_context: [office carp]
