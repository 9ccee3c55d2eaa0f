schema: powercontext.session-replay/v1
id: rejected
sessions:
- id: s1
  input: ',powercontext.remember kind=fact text=''The queue is in Redis.'''
- id: s2
  input: ',powercontext.context query=''zebra'''
  expected_context:
  - Redis
