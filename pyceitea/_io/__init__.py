"""Reading the files that users have, and writing results without losing any."""
