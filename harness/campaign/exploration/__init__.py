"""Exploration: sessions that an outside agent plans through the patrol API, one turn at a time."""
