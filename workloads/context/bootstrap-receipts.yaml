# A session's opening context is delivered once, and later contexts leave out only what it really delivered.
schema: powercontext.session-replay/v1
id: bootstrap-receipts
categories: [acceptance, context]
sessions:
  - id: pending
    before:
      - scope: other
      - {remember: Canal locks open at six., tags: &opening [bootstrap-context]}
      - {remember: Canal bylaws end here., padded_to: 2000, tags: *opening}
      - remember: Canal boats need a permit.
      - call: &bootstrap POST /v1/context/bootstrap
        body: &start {scope_id: $scope, enabled: true, lifecycle: startup, integration: editor, event_id: first}
        as: first
        expect: {status: ready, receipt: {state: pending}, truncated: true}
      - {call: *bootstrap, body: *start, expect: $first}
      - {call: *bootstrap, body: {<<: *start, max_bytes: 5000}, status: 422}
      - call: &prepare POST /v1/context/prepare
        body: &ask {scope_id: $scope, query: canal, bootstrap_receipt_id: $first.receipt.receipt_id}
        holds: &everything [locks, bylaws, permit]
  - id: delivered
    before:
      - call: *bootstrap  # another host's event of the same name
        body: &elsewhere {<<: *start, integration: shell}
        as: second
        expect: &new-event {status: ready, receipt: {receipt_id: {$not: $first.receipt.receipt_id}}}
      - call: &record POST /v1/context/bootstrap/receipts
        body: {scope_id: $other, receipt_id: $first.receipt.receipt_id, outcome: injected}
        status: 422
      - call: *record
        body: &injected {scope_id: $scope, receipt_id: $first.receipt.receipt_id, outcome: injected}
        expect: {state: injected}
      - {call: *record, body: *injected, status: 422}
      - {call: *record, body: {<<: *injected, outcome: failed}, expect: {state: injected}}
      - call: *bootstrap
        body: *start
        expect: &delivered {status: skipped, reason: already_delivered, content: null, items: []}
      - {call: *bootstrap, body: {<<: *start, enabled: false}, expect: *delivered}
      - {call: *bootstrap, body: {<<: *start, lifecycle: compact}, expect: *new-event}
      - {call: *prepare, body: *ask, holds: [bylaws, permit], lacks: [locks]}  # the bylaws had been cut
      - {share: [scope], in: other}
      - {call: *prepare, body: {<<: *ask, scope_id: $other}, holds: *everything}
      - {call: *bootstrap, body: {<<: *start, scope_id: $other}, expect: *new-event}
    query: canal
    expected_context: *everything
  - id: failed
    before:
      - call: *record
        body: {scope_id: $scope, receipt_id: $second.receipt.receipt_id, outcome: failed}
        expect: {state: failed}
      - {call: *prepare, body: {<<: *ask, bootstrap_receipt_id: $second.receipt.receipt_id}, holds: *everything}
      - {call: *bootstrap, body: *elsewhere, expect: {status: skipped, receipt: {state: failed}}}
  - id: revised-since
    before:
      - revise: {old: at six, new: at nine}
      - {call: *prepare, body: *ask, holds: [at nine]}
  - id: turned-off
    before:
      - call: *bootstrap
        body: {scope_id: $scope, lifecycle: startup, integration: editor}
        expect: &disabled {status: skipped, reason: disabled, content: null, receipt: {state: skipped}}
      - {call: *bootstrap, body: {<<: *start, event_id: off-then-on, enabled: false}, expect: *disabled}
      - {call: *bootstrap, body: {<<: *start, event_id: off-then-on}, expect: *delivered}
      - {call: *bootstrap, body: {<<: *start, lifecycle: compact, enabled: false}, expect: *disabled}
  - id: an-empty-start-is-final
    before:
      - {share: [], in: other}
      - {call: *bootstrap, body: &bare {<<: *start, scope_id: $other, event_id: bare}, expect: {status: empty}}
      - {call: *bootstrap, body: *bare, expect: *delivered}
