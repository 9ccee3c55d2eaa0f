"""What a run leaves behind: the replay, its redaction, and the files that hold it."""
