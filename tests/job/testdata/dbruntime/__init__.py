"""What the Python SDK expects of a Databricks runtime."""


class UserNamespaceInitializer:
    @classmethod
    def getOrCreate(cls) -> "UserNamespaceInitializer":
        return cls()

    def get_namespace_globals(self) -> dict[str, object]:
        return {}
