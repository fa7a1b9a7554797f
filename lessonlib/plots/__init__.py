"""Pictures, a file per topic. The only package that imports matplotlib."""
