//! The allow-list for code and expressions.
//!
//! A script holds only what it gets from a listed name, a literal or a property. So it is plain if
//! its free names and its methods are listed, and no property can be a way to `Function`.

use crate::workflow::script::globals::{METHODS, Names, has, names};
use crate::workflow::script::{self, Identifier, Link, Reach, Script, ScriptError};
use std::collections::HashSet;
use std::sync::LazyLock;

/// Harmless in any use.
static VALUES: Names = LazyLock::new(|| {
    names(&["
        $ $agentInfo $average $binary $data $execution $executionId $fromAI $fromAi $fromai
        $getWorkflowStaticData $if $ifEmpty $input $itemIndex $items $json $max $min $mode $node
        $nodeId $nodeVersion $not $now $pageCount $parameter $position $prevNode $response
        $resumeWebhookUrl $runIndex $thisItem $thisItemIndex $thisRunIndex $today $tool $webhookId
        $workflow Array BigInt Boolean Date DateTime Duration Infinity Interval Intl Map NaN Number
        RegExp Set String TextDecoder TextEncoder Uint8Array atob average btoa decodeURI
        decodeURIComponent encodeURI encodeURIComponent escape getWorkflowStaticData isFinite isNaN
        max min not numberList parseFloat parseInt undefined unescape zip"])
});

/// Harmless only through these members, and so never to be passed around.
const NAMESPACES: &[(&str, &str)] = &[
    ("Object", "assign entries freeze fromEntries groupBy hasOwn is keys values"),
    ("JSON", "parse stringify"),
    ("Buffer", "byteLength concat from isBuffer"),
    ("console", "debug error info log warn"),
    (
        "Math",
        "E LN10 LN2 PI SQRT2 abs acos asin atan atan2 cbrt ceil cos exp floor hypot imul log log10
         log2 max min pow random round sign sin sqrt tan trunc",
    ),
];

/// Names that a script may not take for its own, lest a slip in our scoping mistake the real one.
static RESERVED: Names = LazyLock::new(|| {
    names(&["
        Atomics Buffer Error FormData Function JSON Math Number Object Promise Proxy RangeError Reflect
        SharedArrayBuffer Symbol TypeError WebAssembly arguments console eval exports fetch getBinaryData
        getBinaryDataAsync getNodeParameter global globalThis helpers module parseInt process require
        setBinaryData setBinaryDataAsync setImmediate setInterval setTimeout"])
});

const REFLECTIVE: &[&str] = &["constructor", "prototype", "caller", "callee", "arguments"];

/// What an expression uses beyond the list, if anything.
pub(super) fn expression(source: &str) -> Option<String> {
    excess(script::expression_reach(source), &[])
}

/// The same for code, to which n8n gives these variables.
pub(super) fn code(source: &str, given: &[&str]) -> Option<String> {
    excess(script::code_reach(source), given)
}

fn excess(parsed: Result<(Script, Reach), ScriptError>, given: &[&str]) -> Option<String> {
    let Ok((script, reach)) = parsed else { return Some("text that does not parse".to_owned()) };
    let is_reserved = |name: &str| name.starts_with('$') || RESERVED.contains(name);
    // Assigning to a name declares it, and older code relies on that.
    let assigned = || script.identifiers.iter().filter(|it| it.assigned).map(|it| &it.name);
    let own: HashSet<&str> = assigned().map(String::as_str).chain(given.iter().copied()).collect();
    let is_foreign = |it: &&Identifier| !own.contains(it.name.as_str()) && !is_listed(it, &reach);
    // A small buffer is a view of memory that others use too.
    let has_buffer = script.identifiers.iter().any(|it| it.name == "Buffer");
    let is_reflective = |name: &&String| {
        REFLECTIVE.contains(&name.as_str())
            || name.starts_with("__") && name.ends_with("__")
            || has_buffer && matches!(name.as_str(), "buffer" | "parent")
    };
    let is_unlisted =
        |name: &&str| !METHODS.contains(name) && !NAMESPACES.iter().any(|(_, all)| has(all, name));
    (script.identifiers.iter().find(is_foreign).map(|it| &it.name))
        .or_else(|| assigned().chain(&reach.declared).find(|name| is_reserved(name)))
        .or_else(|| reach.properties.iter().find(is_reflective))
        .map(|name| format!("`{name}`"))
        .or_else(|| reach.opaque.map(str::to_owned))
        .or_else(|| script.methods().find(is_unlisted).map(|name| format!("`{name}()`")))
}

fn is_listed(identifier: &Identifier, reach: &Reach) -> bool {
    let member = |at: usize| identifier.chain.get(at).and_then(Link::member);
    let is_called = matches!(identifier.chain.first(), Some(Link::Call { .. }));
    match identifier.name.as_str() {
        "$jmespath" | "$jmesPath" => is_called,
        // It gives every variable of an expression, `$env` among them.
        "$item" => is_called && matches!(member(1), Some("$node" | "$json" | "$binary")),
        // Its hook for stack traces leads out of the sandbox.
        "Error" | "TypeError" | "RangeError" => {
            is_called || reach.constructed.contains(&identifier.span.start)
        }
        name => match NAMESPACES.iter().find(|(namespace, _)| *namespace == name) {
            Some((_, members)) => member(0).is_some_and(|it| has(members, it)),
            None => VALUES.contains(name),
        },
    }
}
