"""The engine: rule tables, and the strategies that turn a goal into checked steps."""
