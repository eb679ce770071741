"""What a vocabulary is and where it comes from. `origin.resolve` is the way in."""
