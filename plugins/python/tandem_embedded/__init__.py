"""The Python side of the plugin `python`."""
