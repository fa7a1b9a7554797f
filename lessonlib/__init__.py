"""The helper package behind the course notebooks."""
