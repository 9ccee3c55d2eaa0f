# A Scope is created once, keeps what it was given, nests without cycles, and changes only from its current version.
schema: powercontext.session-replay/v1
id: scope-tree
categories: [acceptance, scopes]
sessions:
  - id: created-once
    before:
      - scope: library
      - call: &create POST /v1/scopes
        body: &draft
          title: Bakery
          summary: Bread and buns
          parent_scope_id: $scope
          context_references: [$library]
          external_references: &links [{kind: wiki, value: rye}, {kind: repo, value: oven}]
          idempotency_key: bakery
        as: bakery
        expect:
          title: Bakery
          summary: Bread and buns
          parent_scope_id: $scope
          context_references: [$library]
          external_references: *links
          version: 1
      - {call: *create, body: *draft, expect: $bakery}
      - {call: *create, body: {<<: *draft, summary: Cakes}, status: 409}
      - {call: *create, body: {<<: *draft, idempotency_key: orphan, parent_scope_id: scp_missing}, status: 404}
      - {call: *create, body: {<<: *draft, idempotency_key: blind, context_references: [scp_missing]}, status: 404}
      - {call: *create, body: {<<: *draft, idempotency_key: twice, context_references: [$scope, $scope]}, status: 422}
      - {call: *create, body: {<<: *draft, idempotency_key: long, title: "{x*257}"}, status: 422}
      - call: *create
        body: {title: "{x*256}", summary: Flour store, parent_scope_id: $bakery.scope_id, idempotency_key: pantry}
        as: pantry
  - id: selected
    before:
      - call: &select POST /v1/scopes/selection/resolve
        body: {selection: {mode: subtree, root_scope_id: $scope}}
        expect: {items: [{scope_id: $scope}, $bakery, $pantry]}
      - call: *select
        body: {selection: {mode: exact, scope_ids: [$pantry.scope_id, $library]}}
        expect: {items: {$any_order: [$pantry, {scope_id: $library}]}}
      - {call: *select, body: {selection: {mode: exact, scope_ids: [$scope, scp_missing]}}, status: 404}
      - {call: *select, body: {selection: {mode: subtree, root_scope_id: scp_missing}}, status: 404}
      - call: *select
        body: {selection: {mode: all}}
        as: all
        expect: {items: {$length: 5, $includes: [$bakery, $pantry]}}  # with the default Scope
  - id: listed
    before:
      - {call: GET /v1/scopes, expect: {items: $all.items}}
      - call: GET /v1/scopes?limit=3
        as: page
        expect: {items: [$all.items.0, $all.items.1, $all.items.2]}
      - call: GET /v1/scopes?limit=3&cursor=$page.next_cursor
        expect: {items: [$all.items.3, $all.items.4], next_cursor: null}
      - call: GET /v1/scopes?parent_scope_id=$scope&limit=1
        expect: {items: [$bakery], next_cursor: null}
      - {call: "GET /v1/scopes?query=Flour&query_field=summary", expect: {items: [$pantry]}}
      - {call: "GET /v1/scopes?external_reference_kind=wiki", expect: {items: [$bakery]}}
      - {call: "GET /v1/scopes?query=ove&query_field=external_reference_value", expect: {items: [$bakery]}}
      - call: GET /v1/scopes?query=ove&query_field=external_reference_value&external_reference_kind=wiki
        expect: {items: []}
      - {call: "GET /v1/scopes?query=Flour", status: 422}
  - id: changes-that-are-refused
    before:
      - call: &update PUT /v1/scopes/$bakery.scope_id
        body: &change {expected_version: 2, title: Patisserie, summary: Tarts}
        status: 409
      - {call: *update, body: {<<: *change, expected_version: 1, parent_scope_id: $bakery.scope_id}, status: 422}
      - {call: *update, body: {<<: *change, expected_version: 1, context_references: [$bakery.scope_id]}, status: 422}
      - {call: *update, body: {<<: *change, expected_version: 1, context_references: [$scope, $scope]}, status: 422}
      - call: PUT /v1/scopes/$scope  # under its own grandchild
        body: {<<: *change, expected_version: 1, parent_scope_id: $pantry.scope_id}
        status: 422
      - {call: GET /v1/scopes/$bakery.scope_id, expect: $bakery}
  - id: a-change-replaces-everything
    before:
      - call: *update
        body: {<<: *change, expected_version: 1, parent_scope_id: $library, external_references: [{kind: wiki, value: jam}]}
        as: changed
        expect:
          title: Patisserie
          summary: Tarts
          parent_scope_id: $library
          context_references: []
          external_references: [{kind: wiki, value: jam}]
          version: 2
      - {call: *update, body: {<<: *change, expected_version: 1}, status: 409}
      - {call: "GET /v1/scopes?query=Patis&query_field=title", expect: {items: [$changed]}}
      - {call: GET /v1/scopes/$pantry.scope_id, expect: $pantry}
