# Asked about something that it was never told, PowerContext offers nothing, even right after a question it can answer.
schema: powercontext.session-replay/v1
id: abstention
sessions:
  - id: ask-unknown
    before:
      - remember: The sourdough starter is fed with rye flour.
      - remember: The bicycle chain was replaced in spring.
    input: ",powercontext.context query='Which compiler flags does the firmware need?'"
    forbidden_context: &everything [sourdough, bicycle]
    forbidden_output: *everything
  - id: search-unknown
    input: ",powercontext.search query='firmware compiler flags'"
    forbidden_output: *everything
evaluation:
  probes:
    - id: known
      query: What is the sourdough starter fed with?
      expected_context: [rye flour]
      forbidden_context: [bicycle]
    - id: unknown
      query: What is the tax number of the landlord?
      forbidden_context: *everything
