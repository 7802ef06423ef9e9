"""What an op does on a shape, step by step."""
