# A turn's last events should reach Memory, however many Sources are waiting.
# In 1.4.1 a flush takes one window, and the plugin ends a turn with one flush, though the answer says that work remains.
schema: powercontext.session-replay/v1
id: final-flush-leaves-a-backlog
categories: [known-issue]
execution: {model: scripted}
server:
  settings: {RUNTIME_SOURCE_WINDOW_LIMIT: 2}  # stands for the stock 100, with a longer backlog
sessions:
  - id: work
    input: |
      Run these.
      ```sh
      printf 'The red van carries %s.' flour
      printf 'The night shift needs %s.' lamps
      ```
    expected_memory: [carries flour, needs lamps]
evaluation:
  capture_events: true
