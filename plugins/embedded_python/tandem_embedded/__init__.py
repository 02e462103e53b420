"""The Python side of the plugin `embedded_python`."""
