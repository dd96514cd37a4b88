"""One public function for each command. `cli` puts them on the command line."""
