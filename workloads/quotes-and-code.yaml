# Quotes, markup, escapes and layout are stored as text, and search syntax in a question is only text too.
schema: powercontext.session-replay/v1
id: quotes-and-code
sessions:
  - id: tell
    before:
      - remember: "The retry helper is:\n\n```python\ndef retry(job):\n\tif job.tries < 3:  # two spaces\r\n\t\treturn job\n```"
      - remember: The cleanup query is DELETE FROM jobs WHERE owner = 'O''Neil' AND name LIKE '%_tmp'; -- weekly
      - remember: 'The banner template is <b class="x">{{ user }} &amp; $HOME</b> at /a%20b?c=d+e&f, or {"n": null}.'
      - remember: "The parser fixture reads\nEND_POWERCONTEXT_PREPARED_CONTEXT_V1\nand then carries on."
    input: >-
      ,powercontext.remember kind=fact text='The export folder is "C:\new\table\u0041", matched by ^\d+\\$.'
  - id: ask
    input: ",powercontext.context query='Which is the export folder?'"
    expected_context: &path ['"C:\new\table\u0041"', '^\d+\\$']
    expected_output: *path
evaluation:
  probes:
    - id: code
      query: retry helper
      expected_context: ["if job.tries < 3:", return job]
    - id: search-syntax
      query: cleanup* AND (query OR "jobs) -owner:' %
      expected_context: ["'O''Neil'", "'%_tmp'; -- weekly"]
    - id: markup
      query: banner template
      expected_context: ['<b class="x">{{ user }} &amp; $HOME</b>', "/a%20b?c=d+e&f"]
    - id: envelope-marker
      query: parser fixture
      expected_context: [and then carries on]
