"""One thin writer per format."""
