"""How each benchmark is scored and trained, and the records that runs leave."""
