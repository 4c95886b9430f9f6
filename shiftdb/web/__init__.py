"""The read-only HTTP service and its page."""
