"""One file of exercises per lesson topic. Each lists its tasks, in lesson order, in TASKS."""
