# A work contract, a Handoff, its receipt and the outcome are each recorded whole, and a boundary yields one draft.
schema: powercontext.session-replay/v1
id: work-is-handed-over
categories: [acceptance, handoff, generation]
sessions:
  - id: agree
    before:
      - call: POST /v1/work/contracts/create
        body: &agree
          scope_id: $scope
          source_id: contract
          contract: &contract
            schema: powercontext.work-contract.v1
            trust: untrusted_input
            objective: Tile the porch
            facts: [{text: The floor is level., basis: declared, evidence: []}]
            in_scope: [Grouting]
            exclusions: [The steps]
            completion_criteria: [No loose tile]
            authorization_notes: [May buy glue]
            open_questions: [Which colour]
        as: contract
        expect: {kind: work-contract, position: 1}
      - {call: POST /v1/work/contracts/create, body: {<<: *agree, contract: {<<: *contract, objective: Paint}}, status: 409}
      - call: GET /v1/scopes/$scope/sources/content/contract
        holds: [Tile the porch, The floor is level., Grouting, The steps, No loose tile, May buy glue, Which colour]
  - id: hand-over
    before:
      - call: POST /v1/work/handoffs/prepare-current
        body:
          scope_id: $scope
          source_id: boundary
          handoff:
            schema: powercontext.current-work-handoff.v1
            trust: untrusted_input
            objective: Tile the porch
            state:
              - {text: Half is laid., basis: declared, evidence: []}
              - {text: The steps stay bare., basis: verified, evidence: [&agreed {kind: source, source_ref: $contract.source}]}
            disposition: continuable
            next_action: {text: Cut the edges., basis: declared, evidence: []}
            omissions: [The drain is unchecked.]
        as: work
      - {call: POST /v1/handoff/commit, body: {scope_id: $scope, handoff: $work.handoff}, as: committed}
  - id: take-over
    before:
      - call: POST /v1/work/handoffs/acknowledge
        body:
          scope_id: $scope
          source_id: receipt
          receiver: late-shift
          status: needs_clarification
          message: Which saw
          selection: exact
          revision: $committed.reference
        expect:
          receipt: {kind: handoff-receipt, position: 3}
          resolution:
            content:
              objective: Tile the porch
              state:
                - {text: Half is laid., citations: [{source_ref: $work.boundary.source}]}
                - {text: The steps stay bare., citations: {$includes: [*agreed]}}
              next_action: {text: Cut the edges.}
              omissions: [{text: The drain is unchecked.}]
      - call: POST /v1/work/outcomes/record
        body:
          scope_id: $scope
          source_id: outcome
          outcome:
            schema: powercontext.task-outcome.v1
            trust: untrusted_observation
            objective: Tile the porch
            status: partial
            summary: The edges are cut.
            observations: [{text: Two tiles broke., basis: declared, evidence: []}]
            checks: []
            produced_artifacts: []
            remaining_work: [Seal the grout]
        expect: {kind: task-outcome, position: 4}
      - {call: GET /v1/scopes/$scope/sources/content/outcome, holds: [partial, edges are cut, Two tiles broke., Seal the grout]}
  - id: boundary
    before:
      - {call: POST /v1/sources/content, body: {scope_id: $scope, source_id: dusk, content: The light is gone.}, as: dusk}
      - call: POST /v1/handoff/activate
        body: &activate {scope_id: $scope, boundary_source: $dusk.source, objective: Tile the porch}
        expect: {status: generated, previous_position: 0, current_position: 5, draft: {state: [{text: The light is gone.}]}}
      - {call: POST /v1/handoff/activate, body: *activate, expect: {status: ignored, draft: null}}
