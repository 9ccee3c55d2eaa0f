schema: powercontext.session-replay/v1
id: error
sessions:
- id: s1
  input: ',powercontext.remember kind=fact text=''The queue is in Redis.'''
  expected_memory:
  - Redis
- id: s2
  input: ',echo cracked; exit 7'
