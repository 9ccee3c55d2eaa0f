# Listing and searching Atomic Memory should take the `tags` filter that the contract gives them.
# PowerContext 1.4.1 answers 422 to every such request.
schema: powercontext.session-replay/v1
id: tags-filter-refused
categories: [known-issue]
sessions:
  - id: filter
    before:
      - remember: The blue folder holds receipts.
      - call: POST /v1/scopes/$scope/artifacts
        body: {family: atomic-memory, content: {kind: fact, text: The red folder holds contracts.}}
        as: red
      - {call: GET /v1/scopes/$scope/artifacts/atomic-memory/$red.artifact_id/tags, as: tags}
      - call: PUT /v1/scopes/$scope/artifacts/atomic-memory/$red.artifact_id/tags
        headers: {If-Match: $tags.etag}
        body: {tags: [legal]}
      - call: POST /v1/atomic-memory/list
        body: {scope_id: $scope, tags: [legal]}
        expect: {items: [{text: The red folder holds contracts.}]}
      - call: POST /v1/atomic-memory/search
        body: {scope_id: $scope, query: folder, tags: [legal]}
        expect: {hits: [{memory: {text: The red folder holds contracts.}}]}
