"""The maths: pure functions on arrays. Imports nothing else of the course."""
