# An answer that needs eight facts, as many as a context holds, of more than one kind.
schema: powercontext.session-replay/v1
id: several-facts
sessions:
  - id: decide
    before:
      - remember: The release checklist starts with a changelog.
      - remember: The release checklist has a licence scan.
      - remember: The release checklist has a database backup.
      - remember: The release checklist has a smoke test.
      - remember: The release checklist has a signed tag.
      - remember: The release checklist has a rollback drill.
      - remember: The office plants are watered on Mondays.
    input: ",powercontext.remember kind=decision text='The release checklist gains a canary rollout.'"
  - id: constrain
    input: ",powercontext.remember kind=constraint text='The release checklist must end with an announcement.'"
  - id: ask
    input: ",powercontext.context query='What is on the release checklist?'"
    expected_context: &all
      [changelog, licence scan, database backup, smoke test, signed tag, rollback drill, canary rollout, announcement]
    expected_output: *all
  - id: search
    input: ",powercontext.search query='release checklist' limit=10"
    expected_output: *all
