# PowerContext 1.3.0 recalls this and 1.4 does not: it indexes Chinese by words, and finds no 猫 (cat) among them.
schema: powercontext.session-replay/v1
id: one-character-query
categories: [known-regression]
sessions:
  - id: tell
    input: ",powercontext.remember kind=fact text='我的猫叫小白'"
  - id: ask
    input: ",powercontext.context query='猫'"
    expected_context: [小白]
