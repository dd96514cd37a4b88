"""What to run: the experiment file, tasks, wrappers and the blocks drawn from them."""
