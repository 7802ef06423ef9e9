from tests.support.engine import isa, path, restored_settings

__all__ = ["isa", "path", "restored_settings"]
