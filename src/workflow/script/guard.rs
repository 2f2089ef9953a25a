//! Keeps the parser, which recurses without limit, from overflowing the stack.

use super::ScriptError;

pub const MAX_BYTES: usize = 256 * 1024;
pub const MAX_NESTING: usize = 200;

/// The most stack that one token can cost the parser or the walk over its tree.
const STACK_PER_TOKEN: usize = if cfg!(debug_assertions) { 6 * 1024 } else { 2 * 1024 };
/// What we may take of the caller's stack: half of a thread's usual size.
const SPARE_STACK: usize = 1024 * 1024;

/// Runs `parse` with enough stack for `source`.
///
/// Counting brackets is not enough, since `!!!…` and `a+a+…` nest without any. But nothing nests
/// deeper than it has tokens, so a long script gets a thread whose stack is reserved to match.
pub fn with_stack<T: Send>(
    source: &str,
    parse: impl FnOnce() -> Result<T, ScriptError> + Send,
) -> Result<T, ScriptError> {
    if source.len() > MAX_BYTES {
        return Err(ScriptError::TooLong);
    }
    let stack = most_tokens(source)? * STACK_PER_TOKEN;
    if stack <= SPARE_STACK {
        return parse();
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(stack + SPARE_STACK);
        let handle = thread.spawn_scoped(scope, parse).map_err(|_| ScriptError::TooLong)?;
        handle.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn most_tokens(source: &str) -> Result<usize, ScriptError> {
    let (mut tokens, mut depth, mut in_word) = (0, 0_usize, false);
    for byte in source.bytes() {
        let is_word = byte.is_ascii_alphanumeric();
        tokens += usize::from(!(byte.is_ascii_whitespace() || is_word && in_word));
        in_word = is_word;
        match byte {
            b'(' | b'[' | b'{' if depth == MAX_NESTING => return Err(ScriptError::TooDeep),
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    Ok(tokens)
}
