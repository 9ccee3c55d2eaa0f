# A query of white space should be refused as a bad request. Two searches of PowerContext 1.4.1 answer 500.
schema: powercontext.session-replay/v1
id: blank-query
categories: [known-issue]
sessions:
  - id: search
    before:
      - {call: POST /v1/memory/search, body: {scope_id: $scope, query: " "}, status: 422}
      - {call: POST /v1/atomic-memory/search, body: {scope_id: $scope, query: " "}, status: 422}
