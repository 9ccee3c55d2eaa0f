"""Dream: recording what it did, replaying that faithfully, and the shadow experiment."""
