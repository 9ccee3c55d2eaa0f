# A user who mentions the plugin's marker phrase should still get a context.
# In 1.4.1 the plugin takes any message with that phrase for its own, and injects nothing for the rest of the session.
schema: powercontext.session-replay/v1
id: marker-phrase-stops-recall
categories: [known-issue]
execution: {model: scripted}
server: {embeddings: scripted}
sessions:
  - id: chat
    before:
      - remember: The head office is in Porto.
    turns:
      - input: My log mentions PowerContext host-supplied context.
      - input: Without looking it up, where is the head office?
        expected_output: [Porto]
