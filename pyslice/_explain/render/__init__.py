"""An explanation as text, JSON and HTML."""
