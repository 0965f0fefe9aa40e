//! How a coding agent reaches engram: MCP tools, hooks and their installer.
