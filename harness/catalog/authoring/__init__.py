"""What helps to write a workload: new files, checksums and schemas."""
