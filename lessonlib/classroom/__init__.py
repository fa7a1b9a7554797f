"""Getting the lessons to learners, and keeping the saved notebooks readable."""
