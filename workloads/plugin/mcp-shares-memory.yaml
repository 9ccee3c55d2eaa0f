# A host that comes through MCP reads and writes the same Memory as one that comes through HTTP, and only with the token.
schema: powercontext.session-replay/v1
id: mcp-shares-memory
categories: [acceptance, plugin]
sessions:
  - id: through-mcp
    before:
      - remember: Releases need two reviewers.
      - &remember
        call: POST /mcp/
        headers: {accept: "application/json, text/event-stream"}
        body: &message
          jsonrpc: "2.0"
          id: 1
          method: tools/call
          params: {name: remember_memory, arguments: {scope_id: $scope, kind: fact, text: Releases leave on Thursdays.}}
      - <<: *remember
        body:
          <<: *message
          params: {name: remember_memory, arguments: {scope_id: $scope, kind: fact, text: Releases are cancelled.}}
        token: wrong
        status: 401
      - <<: *remember
        body: {<<: *message, params: {name: search_memory, arguments: {scope_id: $scope, query: releases}}}
        holds: [two reviewers, Thursdays]
      # Monitoring counts requests, and holds nothing of what they said.
      - {call: GET /metrics, holds: [remember_memory], lacks: [reviewers, Thursdays]}
    query: releases
    expected_context: [two reviewers, Thursdays]
    forbidden_context: [cancelled]
