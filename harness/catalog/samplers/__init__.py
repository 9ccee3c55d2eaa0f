"""Workloads made from public data sets."""
