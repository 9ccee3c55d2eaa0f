"""One run's Harbor job."""
