"""Calling the functions under test."""
