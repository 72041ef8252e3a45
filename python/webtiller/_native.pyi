from typing import final

__all__ = ["Handle", "__version__"]
__version__: str

@final
class Handle:
    def __new__(cls) -> Handle: ...
    def call(self, request: str) -> int: ...
