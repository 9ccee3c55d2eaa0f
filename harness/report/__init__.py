"""Evaluation results as pages to read. Nothing here decides anything."""
