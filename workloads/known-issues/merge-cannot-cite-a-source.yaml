# A merge should be able to cite a Source, in the form that capturing it returned.
# PowerContext 1.4.1 answers 422: its contract calls the Source's type `name`, and its handler `source_type`.
schema: powercontext.session-replay/v1
id: merge-cannot-cite-a-source
categories: [known-issue]
sessions:
  - id: merge
    before:
      - call: POST /v1/memory/remember
        body: {scope_id: $scope, kind: fact, text: "Lift {n} was inspected."}
        repeat: 2
        as: lift{n}
      - call: POST /v1/sources/content
        body: {scope_id: $scope, source_id: certificate, content: Both lifts passed.}
        as: certificate
      - call: POST /v1/atomic-memory/merges
        body:
          scope_id: $scope
          inputs:
            - {artifact: $lift1.records.0.artifact, state_version: 0}
            - {artifact: $lift2.records.0.artifact, state_version: 0}
          source_refs: [$certificate.source]
          content: {kind: fact, text: Both lifts were inspected and passed.}
      - call: GET /v1/scopes/$scope/artifacts/atomic-memory
        expect: {items: [{sources: [{source_id: certificate}]}]}
