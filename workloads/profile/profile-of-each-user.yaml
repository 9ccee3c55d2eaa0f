# What a user says in any Scope reaches that user's own Profile, and nobody else's.
schema: powercontext.session-replay/v1
id: profile-of-each-user
categories: [acceptance, profile, generation]
sessions:
  - id: speak
    before:
      - scope: other
      - call: POST /v1/scopes/$scope/subject-sources
        body: {subject_key: ines, content: Ines prefers mint.}
        as: ines
        expect:
          sources:
            - {scope_id: $scope, content: Ines prefers mint., position: 1}
            - {scope_id: {$not: $scope}, content: Ines prefers mint., position: 1}
      - call: POST /v1/scopes/$other/subject-sources
        body: {subject_key: ines, content: Her dog prefers biscuits.}
        expect: {subject_scope_id: $ines.subject_scope_id}
      - call: POST /v1/scopes/$scope/subject-sources
        body: {subject_key: omar, content: Omar prefers cocoa.}
        expect: {subject_scope_id: {$not: $ines.subject_scope_id}}
      - call: POST /v1/scopes/$scope/subject-sources
        body: {subject_key: ines, subject_scope_id: $other, content: Ines prefers gin.}
        status: 409
      - call: POST /v1/scopes/$ines.subject_scope_id/subject-sources
        body: {subject_key: ines, content: Ines prefers rum.}
        status: 422
      - call: GET /v1/scopes/$scope/sources
        expect: {items: [{content: Ines prefers mint.}, {content: Omar prefers cocoa.}]}
  - id: recall
    before:
      - call: POST /v1/profile/flush
        body: {scope_id: $ines.subject_scope_id}
        expect: {status: updated, processed_source_count: 2}
      - call: POST /v1/context/prepare
        body: {scope_id: $ines.subject_scope_id, query: anything, assembly: {sections: [{family: profile, limit: 1}]}}
        holds: [Ines prefers mint., Her dog prefers biscuits.]
        lacks: [cocoa, gin, rum]
