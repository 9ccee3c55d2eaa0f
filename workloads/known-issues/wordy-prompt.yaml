# Working instructions after a question should not hide its facts. PowerContext 1.4.1 counts their words as part of the
# question, and returns nothing. It skips only the stock phrases of `question-with-instructions`.
schema: powercontext.session-replay/v1
id: wordy-prompt
categories: [known-issue]
sessions:
  - id: ask-plainly
    before:
      - remember: Builds of Osprey are signed with the amber key.
    query: Which key signs Osprey builds?
    expected_context: [amber]
  - id: ask-with-instructions
    query: >-
      Which key signs Osprey builds? Write one short paragraph, use British spelling, leave my working tree untouched,
      mention anything doubtful, and finish with a list of suggested next steps.
    expected_context: [amber]
