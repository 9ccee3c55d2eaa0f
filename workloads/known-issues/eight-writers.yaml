# Eight clients that remember in one Scope at the same time should all be answered.
# On SQLite, PowerContext 1.4.1 answers 500 or 503 to some on a busy machine. An idle one may accept this.
schema: powercontext.session-replay/v1
id: eight-writers
categories: [known-issue]
sessions:
  - id: write
    before:
      - together:
          - {remember: "Amber locker {n} is taken.", repeat: 20}
          - {remember: "Blue locker {n} is taken.", repeat: 20}
          - {remember: "Coral locker {n} is taken.", repeat: 20}
          - {remember: "Green locker {n} is taken.", repeat: 20}
          - {remember: "Ivory locker {n} is taken.", repeat: 20}
          - {remember: "Lilac locker {n} is taken.", repeat: 20}
          - {remember: "Olive locker {n} is taken.", repeat: 20}
          - {remember: "Teal locker {n} is taken.", repeat: 20}
    expected_memory: [Amber locker 20, Teal locker 20]
