# Text outside ASCII is stored unchanged, and can be found by words outside ASCII.
schema: powercontext.session-replay/v1
id: chinese-accents-emoji
sessions:
  - id: tell
    before:
      - remember: Zoë réserve la crêperie de São Tomé, Große Straße.
      - remember: The launch party badge is 👩🏽‍🚀 with 🇳🇿 and ❤️.
      - remember: Резервные копии хранятся в Новосибирске.
      - remember: The courtyard plaque reads “½ m² — ﬁne ＡＢＣ”, then مرحبا and 𠮷.
    input: ",powercontext.remember kind=fact text='项目的数据库部署在杭州，每周五备份。'"
  - id: ask
    input: ",powercontext.context query='数据库部署在哪里？'"
    expected_context: [杭州]
    expected_output: [杭州]
evaluation:
  probes:
    - id: accents
      query: crêperie
      expected_context: [Zoë, São Tomé]
    - id: accents-typed-as-two-characters
      query: "cre\u0302perie"
      expected_context: [São Tomé]
    - id: cyrillic
      query: резервные копии
      expected_context: [Новосибирске]
    - id: emoji
      query: launch party badge 🎉
      expected_context: [👩🏽‍🚀, 🇳🇿]
    - id: look-alikes
      query: courtyard plaque
      expected_context: [½ m², مرحبا, 𠮷]
