"""What the R package calls: a job that builds a small AnnData and runs a public function on it."""
