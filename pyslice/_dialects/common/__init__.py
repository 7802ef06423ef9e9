"""What every dialect's module is made of."""
