schema: powercontext.session-replay/v1
id: judged
sessions:
- id: s1
  input: 'Remember this: The queue is in Redis.'
- id: s2
  input: Where is the queue?
  expected_answer: In Redis.
