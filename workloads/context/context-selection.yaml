# Families and Scopes take turns for a context's eight places, so that none crowds out another, and each item cites its origin.
schema: powercontext.session-replay/v1
id: context-selection
categories: [acceptance, context]
sessions:
  - id: scopes-take-turns
    before:
      - scope: county
      - share: [county]
      - call: &remember POST /v1/memory/remember
        body: {scope_id: $scope, kind: fact, text: Bridge toll doubled.}
        as: ours
      - remember: Bridge pier {n} stands.  # with the toll, as many hits as are ever considered
        repeat: 15
      - call: *remember
        body: {scope_id: $county, kind: fact, text: The county owns the bridge.}
        as: theirs
      - call: &prepare POST /v1/context/prepare
        body: &ask {scope_id: $scope, query: bridge toll}
        expect:
          content:
            $items:
              - &our-memory
                kind: atomic-memory
                content: Bridge toll doubled.
                citation: {artifact_ref: $ours.records.0.artifact}
              - &their-memory
                content: The county owns the bridge.
                citation: {artifact: {scope_id: $county, artifact: $theirs.records.0.artifact}}
              - &pier {content: {$holds: [pier]}}
              - *pier
              - *pier
              - *pier
              - *pier
              - *pier
  - id: families-take-turns
    before:
      - call: POST /v1/scopes/$scope/artifacts
        body:
          family: experience
          content: {situation: "Bridge icing {n}", action: Salted it, outcome: No crashes, lesson: Salt early}
        repeat: 8
      - call: POST /v1/scopes/$county/artifacts
        body:
          family: experience
          content: {situation: Bridge flooding, action: Closed it, outcome: All safe, lesson: Watch the gauge}
        as: flood
      - call: POST /v1/scopes/$scope/artifacts
        body: {family: topic-memory, content: {title: Bridge history, summary: Built of granite, detail: It has five arches.}}
        as: topic
      - call: *prepare
        body: *ask
        expect:
          content:
            $items:  # with two Experiences at most
              - *our-memory
              - kind: topic-memory
                content: {$holds: [Bridge history, Built of granite]}
                citation: {artifact_ref: {family: topic-memory, artifact_id: $topic.artifact_id, revision: 1}}
              - kind: experience
                content: {$holds: [Bridge icing, Salted it, No crashes, Salt early]}
                citation: {artifact_ref: {family: experience}}
              - *their-memory
              - content: {$holds: [Watch the gauge]}
                citation: {artifact: {scope_id: $county, artifact: {artifact_id: $flood.artifact_id}}}
              - *pier
              - *pier
              - *pier
  - id: asking-for-code-too-loses-nothing  # though this server has indexed none
    before:
      - {call: *prepare, body: {<<: *ask, include_code: true}, holds: [toll doubled, county owns, Salt early]}
