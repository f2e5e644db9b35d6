"""From frames to events: sampling, motion, debouncing and changes of scene."""
