//! The names of the system's tools.

use rootle_compiler::Target;

/// A cross tool has its target's name in front.
pub fn tool_name(target: Target, tool: &str) -> String {
    if target == Target::HOST { tool.to_owned() } else { format!("{}-{tool}", target.gnu_triple()) }
}
