"""Workloads as users write them: manifests, scenarios, and their selection."""
