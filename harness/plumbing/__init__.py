"""What any program needs, and nothing that is particular to this one."""
