"""Drawing cases: systematic, random and invalid ones."""
