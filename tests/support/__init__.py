"""What the test folders share. They import from here, and never from each other."""
