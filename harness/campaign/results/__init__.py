"""What a campaign found: its findings, its report, and how it compares with another."""
