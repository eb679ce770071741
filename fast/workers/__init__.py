"""Sharing tasks with worker processes. `schedule.run` is the way in."""
