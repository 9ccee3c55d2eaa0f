"""Campaigns: one deployment watched over a time window, by a durable schedule and a virtual user."""
