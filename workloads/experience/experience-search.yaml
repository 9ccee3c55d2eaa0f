# An Experience is found by each of its fields, in its own Scope, and a context holds the best two.
schema: powercontext.session-replay/v1
id: experience-search
categories: [acceptance, experience]
sessions:
  - id: store
    before:
      - scope: other
      - call: POST /v1/scopes/$other/artifacts
        body: {family: experience, content: {situation: Loom belt snapped., action: Hide., outcome: Delay., lesson: Decoy.}}
      # Of one length, with one, three and two of the words "loom belt snapped".
      - call: POST /v1/scopes/$scope/artifacts
        body: {family: experience, content: {situation: Loom shuttle jammed., action: Oil., outcome: Smooth., lesson: Weakest.}}
        as: weakest
      - call: POST /v1/scopes/$scope/artifacts
        body:
          family: experience
          content: &best {situation: Loom belt snapped., action: Splice., outcome: Woven., lesson: Spares.}
        as: best
      - call: POST /v1/scopes/$scope/artifacts
        body: {family: experience, content: {situation: Loom belt slipped., action: Tighten., outcome: Grip., lesson: Tension.}}
        as: next
      - call: POST /v1/scopes/$scope/artifacts
        body: {family: experience, content: {situation: "Vat {n} leaked.", action: Seal., outcome: Dry., lesson: Inspect.}}
        repeat: 4
      - call: POST /v1/scopes/$scope/artifacts
        body: {family: skill, content: {name: loom, description: Loom belt snapped., instructions: Decoy., validation: [Runs.]}}
  - id: search
    before:
      - &search
        call: POST /v1/scopes/$scope/artifacts/experience/search
        body: {query: snapped}
        expect: {results: [{family: experience, artifact_id: $best.artifact_id, revision: 1, content: *best}]}
      - {<<: *search, body: {query: splice}}
      - {<<: *search, body: {query: woven}}
      - {<<: *search, body: {query: spares}}
      - {<<: *search, body: {query: loom belt snapped, limit: 1}}
      # Of three words a text must hold two, and of two words one.
      - <<: *search
        body: {query: loom belt snapped}
        expect: {results: [{artifact_id: $best.artifact_id}, {artifact_id: $next.artifact_id}]}
      - {<<: *search, body: {query: loom zebra}, expect: {results: {$length: 3}}}
      - {<<: *search, body: {query: loom zebra yak}, expect: {results: []}}
      - <<: *search
        body: {query: loom zebra yak, admission: {lexical_coverage: 0.25, lexical_min_matched_terms: 1}}
        expect: {results: {$length: 3}}
  - id: two-of-three
    query: loom belt
    expected_context: [Spares, Tension]
    forbidden_context: [Weakest, Decoy]
  - id: failure-record
    before:
      - call: POST /v1/scopes/$scope/artifacts
        body:
          family: experience
          content:
            situation: Dye ran.
            action: Rinse.
            outcome: Faded.
            lesson: Fix first.
            failure:
              signature: {recall_cue: mordant missing, symptom: pink streaks}
              repair_surface: experience_content
              verification: {condition: Colour holds, check_subject: wash test}
      - {<<: *search, body: {query: streaks}, expect: {results: [{content: {lesson: Fix first.}}]}}
    query: mordant
    expected_context: ["Failure cue: mordant missing", "Symptom: pink streaks", Colour holds, wash test]
