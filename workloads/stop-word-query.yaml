# PowerContext 1.3.0 recalls this and 1.4 does not: it drops "go" from a query as a stop word.
schema: powercontext.session-replay/v1
id: stop-word-query
categories: [known-regression]
sessions:
  - id: tell
    input: ",powercontext.remember kind=fact text='The service is written in Go'"
  - id: ask
    input: ",powercontext.context query='Go'"
    expected_context: [written in Go]
