"""Files and objects with a record per sentence or document."""
