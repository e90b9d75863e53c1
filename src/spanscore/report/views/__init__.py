"""What the HTML report shows, prepared for its templates and scripts."""
