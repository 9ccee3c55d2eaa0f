schema: powercontext.session-replay/v1
id: accepted
sessions:
- id: s1
  input: ',powercontext.remember kind=fact text=''The queue is in Redis.'''
- id: s2
  input: ',powercontext.context query=''Where is the queue?'''
  expected_context:
  - Redis
