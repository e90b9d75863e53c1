"""Every public function. Each parses its options, calls the stages, and returns a result."""
