"""Running a class: handing out lessons, slides, and marking."""
