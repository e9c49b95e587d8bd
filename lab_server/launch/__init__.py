"""Starting a lab's processes, and stopping them in the right order."""
