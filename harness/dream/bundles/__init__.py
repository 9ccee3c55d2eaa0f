"""Bundles, which record every attempt on one Dream objective: their format, their files and their replay."""
