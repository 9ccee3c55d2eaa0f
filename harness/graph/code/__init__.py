"""Which of the harness's own code each stage runs, and its digest."""
