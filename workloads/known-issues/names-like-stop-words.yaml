# A name that is spelt like a stop word should find its fact. PowerContext 1.4.1 drops it from the query, and finds nothing.
schema: powercontext.session-replay/v1
id: names-like-stop-words
categories: [known-issue]
sessions:
  - id: tell
    before:
      - remember: Laptops are issued by IT.
      - remember: The warehouse is in the US.
      - remember: The dosage follows WHO guidance.
      - remember: The audit is in May.
      - remember: Will keeps the spare keys.
evaluation:
  probes:
    - {id: department, query: IT, expected_context: [Laptops]}
    - {id: country, query: US, expected_context: [warehouse]}
    - {id: agency, query: WHO, expected_context: [dosage]}
    - {id: month, query: May, expected_context: [audit]}
    - {id: person, query: Will, expected_context: [spare keys]}
