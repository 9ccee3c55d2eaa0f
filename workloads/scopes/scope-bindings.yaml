# A session gets the Scope that it names, else that of its first bound key, else the default.
schema: powercontext.session-replay/v1
id: scope-bindings
categories: [acceptance, scopes]
sessions:
  - id: nothing-is-bound
    before:
      - scope: garden
      - scope: kitchen
      - call: GET /v1/scopes/default
        as: default
        expect: {scope_id: {$not: $scope}}
      - call: &resolve POST /v1/scope-bindings/resolve
        body: {binding_keys: [&desk {integration: editor, kind: workspace, external_id: desk}]}
        expect: $default
      - {call: *resolve, body: {binding_keys: [*desk], allow_default: false}, status: 404}
  - id: the-first-bound-key-wins
    before:
      # Each of the other keys differs from `desk` in one part.
      - call: &bind PUT /v1/scope-bindings
        body: {key: *desk, scope_id: $garden}
        expect: {key: *desk, scope_id: $garden}
      - call: *bind
        body: {key: &other-id {<<: *desk, external_id: Desk}, scope_id: $kitchen}
      - call: *bind
        body: {key: &other-kind {<<: *desk, kind: session}, scope_id: $kitchen}
      - call: *bind
        body: {key: &other-host {<<: *desk, integration: shell}, scope_id: $kitchen}
      - call: *resolve
        body: {binding_keys: [{<<: *desk, external_id: unbound}, *desk, *other-id], allow_default: false}
        expect: {scope_id: $garden}
      - call: *resolve
        body: {binding_keys: [*other-id, *desk]}
        expect: &kitchen {scope_id: $kitchen}
      - call: *resolve
        body: {explicit_scope_id: $scope, binding_keys: [*desk]}
        expect: {scope_id: $scope}
      - {call: *resolve, body: {explicit_scope_id: scp_missing, binding_keys: [*desk]}, status: 404}
  - id: one-key-is-moved-and-cleared
    before:
      - {call: *bind, body: {key: *desk, scope_id: $scope}}
      - {call: *bind, body: {key: *desk, scope_id: scp_missing}, status: 404}
      - {call: *bind, body: {key: {<<: *desk, external_id: " desk"}, scope_id: $garden}, status: 422}
      - {call: *resolve, body: {binding_keys: [*desk]}, expect: {scope_id: $scope}}
      - {call: &clear POST /v1/scope-bindings/clear, body: {key: *desk}, expect: {cleared: true}}
      - {call: *clear, body: {key: *desk}, expect: {cleared: false}}
      - {call: *resolve, body: {binding_keys: [*desk]}, expect: $default}
      - {call: *resolve, body: {binding_keys: [*other-id]}, expect: *kitchen}
      - {call: *resolve, body: {binding_keys: [*other-kind]}, expect: *kitchen}
      - {call: *resolve, body: {binding_keys: [*other-host]}, expect: *kitchen}
  - id: scopes-are-found-by-their-keys
    before:
      - {call: *bind, body: {key: {integration: pager, kind: rota, external_id: first}, scope_id: $garden}}
      - {call: "GET /v1/scopes?binding_integration=shell", expect: {items: [*kitchen]}}
      - {call: "GET /v1/scopes?binding_kind=session", expect: {items: [*kitchen]}}
      - {call: "GET /v1/scopes?query=irs&query_field=binding_external_id", expect: {items: [{scope_id: $garden}]}}
  - id: the-default-is-moved
    before:
      - {call: PUT /v1/scopes/default, body: {scope_id: $garden}, expect: {scope_id: $garden}}
      - {call: PUT /v1/scopes/default, body: {scope_id: scp_missing}, status: 404}
      - {call: GET /v1/scopes/default, expect: {scope_id: $garden}}
      - {call: *resolve, body: {}, expect: {scope_id: $garden}}
  - id: a-restart-changes-neither
    before:
      - restart: clean
      - {call: *resolve, body: {}, expect: {scope_id: $garden}}
      - {call: *resolve, body: {binding_keys: [*other-host]}, expect: *kitchen}
