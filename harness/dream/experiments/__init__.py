"""The shadow experiment: registering it, running it, the blinded review, and the decision."""
