# On a schedule, each task outcome becomes one proposed Experience that cites it, and other Sources become none.
schema: powercontext.session-replay/v1
id: experience-incubated
categories: [acceptance, experience, generation]
server:
  settings: {RUNTIME_EXPERIENCE_SCHEDULE_SECONDS: 1}
sessions:
  - id: work
    before:
      - call: POST /v1/sources/content
        body:
          scope_id: $scope
          source_id: chat
          content: "Situation: Idle talk.\nAction: Listen.\nOutcome: Nothing.\nLesson: Mere hearsay."
      - call: POST /v1/sources/content
        body:
          scope_id: $scope
          source_id: roof
          content: "Situation: The roof leaked.\nAction: Tar it.\nOutcome: It is dry.\nLesson: Tar in autumn."
          metadata: {kind: task-outcome}
      - call: POST /v1/sources/content
        body:
          scope_id: $scope
          source_id: fence
          content: "Situation: The fence fell.\nAction: Dig deeper.\nOutcome: It stands.\nLesson: Sink the posts."
          metadata: {kind: task-outcome}
      - call: POST /v1/candidates/list
        body: {scope_id: $scope}
        until: {$holds: [Sink the posts.]}
        within_seconds: 120
        expect:
          candidates:
            $any_order:
              - {family: experience, target: null, proposal: {lesson: Tar in autumn.}, source_refs: [{source_id: roof}]}
              - {family: experience, target: null, proposal: {lesson: Sink the posts.}, source_refs: [{source_id: fence}]}
      # Memory has a cursor of its own.
      - {call: POST /v1/memory/flush, body: {scope_id: $scope}, expect: {previous_cursor: 0}}
      - {call: GET /v1/scopes/$scope/artifacts/experience, expect: {items: []}}
