"""Everything that decides what a file means. Readers only carry out the `ReadPlan` made here."""
