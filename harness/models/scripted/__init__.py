"""A scripted OpenAI-compatible model: a deterministic stand-in that works only from the requests it receives."""
