# Ten copies of one fact should leave room in the context for a second fact.
# PowerContext 1.4.1 stores each copy as a Memory of its own, and they take every place.
schema: powercontext.session-replay/v1
id: copies-crowd-out-a-fact
categories: [known-issue]
sessions:
  - id: tell
    before:
      - remember: Everyone brings a packed lunch and sturdy boots to the spring outing.
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: fact, text: The spring outing is on Saturday.}
        repeat: 10
evaluation:
  probes:
    - {id: outing, query: spring outing, expected_context: [Saturday, sturdy boots]}
