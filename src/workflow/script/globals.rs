//! The names that n8n gives to expressions and to code.

use std::collections::HashSet;
use std::sync::LazyLock;

/// The most that are reported for one script.
pub const MAX_UNKNOWN_NAMES: usize = 50;

pub type Names = LazyLock<HashSet<&'static str>>;

pub static IN_EXPRESSIONS: Names = LazyLock::new(|| names(&[DATA, JAVASCRIPT, EXPRESSIONS]));
pub static IN_CODE: Names = LazyLock::new(|| names(&[DATA, JAVASCRIPT, CODE]));
/// Every method of a value that an expression can hold.
pub static METHODS: Names =
    LazyLock::new(|| names(&[JAVASCRIPT_METHODS, STATIC_METHODS, LUXON_METHODS, N8N_METHODS]));

/// The same for code, which lacks the methods that n8n adds in expressions.
pub static METHODS_IN_CODE: Names =
    LazyLock::new(|| names(&[JAVASCRIPT_METHODS, STATIC_METHODS, LUXON_METHODS, CODE_METHODS]));

/// The words of these lists.
pub fn names(lists: &[&'static str]) -> HashSet<&'static str> {
    lists.iter().flat_map(|list| list.split_whitespace()).collect()
}

/// Whether a list has this word.
pub fn has(words: &str, wanted: &str) -> bool {
    words.split_whitespace().any(|word| word == wanted)
}

const DATA: &str = "
    $ $agentInfo $binary $data $env $evaluateExpression $evaluation $execution $executionId $fromAI
    $fromAi $fromai $getPairedItem $input $item $itemIndex $items $jmesPath $jmespath $json $mode
    $node $nodeId $nodeVersion $now $parameter $position $prevNode $rawParameter $resumeWebhookUrl
    $runIndex $secrets $self $thisItem $thisItemIndex $thisRunIndex $today $tool $vars $webhookId
    $workflow DateTime Duration Interval";

const JAVASCRIPT: &str = "
    Array ArrayBuffer Atomics BigInt BigInt64Array BigUint64Array Boolean DataView Date Error
    EvalError Float32Array Float64Array Infinity Int16Array Int32Array Int8Array Intl JSON Map Math
    NaN Number Object RangeError ReferenceError RegExp Set SharedArrayBuffer String Symbol
    SyntaxError TypeError URIError Uint16Array Uint32Array Uint8Array Uint8ClampedArray WeakMap
    WeakSet decodeURI decodeURIComponent encodeURI encodeURIComponent isFinite isNaN parseFloat
    parseInt undefined";

const EXPRESSIONS: &str = "
    $average $if $ifEmpty $max $min $not $pageCount $request $response average max min not
    numberList process toPathSegment zip";

const CODE: &str = "
    $getWorkflowStaticData AggregateError Buffer FinalizationRegistry FormData Function Iterator
    Promise Proxy Reflect TextDecoder TextDecoderStream TextEncoder TextEncoderStream WeakRef
    WebAssembly arguments atob btoa clearImmediate clearInterval clearTimeout console escape eval
    exports global globalThis helpers module require setImmediate setInterval setTimeout unescape";

const JAVASCRIPT_METHODS: &str = "
    add anchor apply at big bind blink bold call charAt charCodeAt clear codePointAt compare concat
    copyWithin delete endsWith entries every exec fill filter find findIndex findLast findLastIndex
    fixed flat flatMap fontcolor fontsize forEach formatRange formatToParts get getDate getDay
    getFullYear getHours getMilliseconds getMinutes getMonth getSeconds getTime getTimezoneOffset
    getUTCDate getUTCDay getUTCFullYear getUTCHours getUTCMilliseconds getUTCMinutes getUTCMonth
    getUTCSeconds getYear has hasOwnProperty includes indexOf isDisjointFrom isSubsetOf isSupersetOf
    isWellFormed italics join keys lastIndexOf link localeCompare map match matchAll next normalize
    padEnd padStart pop propertyIsEnumerable push reduce reduceRight repeat replace replaceAll
    resolvedOptions reverse search segment select set setDate setFullYear setHours setMilliseconds
    setMinutes setMonth setSeconds setTime setUTCDate setUTCFullYear setUTCHours setUTCMilliseconds
    setUTCMinutes setUTCMonth setUTCSeconds setYear shift slice small some sort splice split
    startsWith strike sub substr substring sup symmetricDifference test toArray toDateString
    toExponential toFixed toGMTString toISOString toJSON toLocaleDateString toLocaleLowerCase
    toLocaleString toLocaleTimeString toLocaleUpperCase toLowerCase toPrecision toReversed toSorted
    toSpliced toString toTimeString toUTCString toUpperCase toWellFormed trim trimEnd trimLeft
    trimRight trimStart unshift valueOf values with drop take subarray";

const STATIC_METHODS: &str = "
    Collator DateTimeFormat DisplayNames ListFormat NumberFormat PluralRules RelativeTimeFormat
    Segmenter UTC abs acos acosh asin asinh assign atan atan2 atanh cbrt ceil clz32 cos cosh create
    exp expm1 floor freeze from fromCharCode fromCodePoint fromEntries fround getOwnPropertyNames
    groupBy hasOwn hypot imul is isArray isFinite isInteger isNaN isSafeInteger log log10 log1p log2
    max min now of parse parseFloat parseInt pow random raw round sign sin sinh sqrt stringify tan
    tanh trunc DurationFormat Locale getCanonicalLocales supportedValuesOf";

const LUXON_METHODS: &str = "
    abutsEnd abutsStart after as before contains count diff diffNow divideEqually endOf engulfs
    equals fromDateTimes fromFormat fromHTTP fromISO fromISOTime fromJSDate fromMillis fromObject
    fromRFC2822 fromSQL fromSeconds fromString hasSame isAfter isBefore isDateTime isDuration local
    mapEndpoints mapUnits minus negate overlaps plus reconfigure removeZeros rescale setLocale
    setZone shiftTo shiftToAll splitAt splitBy startOf toBSON toDuration toFormat toHTTP toHuman
    toISO toISODate toISOTime toISOWeekDate toJSDate toLocal toLocaleParts toMillis toObject
    toRFC2822 toRelative toRelativeCalendar toSQL toSQLDate toSQLTime toSeconds toUTC toUnixInteger
    until utc xor getPossibleOffsets resolvedLocaleOptions fromDurationLike fromFormatExplain isInterval";

const CODE_METHODS: &str = "
    all allSettled alloc any append assert byteLength catch copy debug decode defineProperties
    defineProperty difference dir encode error finally first for format fromAsync getAll
    getOwnPropertyDescriptor getPrototypeOf group groupEnd info intersection isBuffer isEmpty
    isFrozen isPrototypeOf itemMatching last length merge pairedItem race reject resolve seal setAll
    setPrototypeOf table then time timeEnd trace union warn write";

const N8N_METHODS: &str = "
    all append average base64Decode base64Encode beginningOf chunk compact diffTo diffToNow
    difference endOfMonth extract extractDomain extractEmail extractUrl extractUrlPath first format
    getAll hasField hash intersection isBetween isDomain isDst isEmail isEmpty isEven isInLast
    isNotEmpty isNumeric isOdd isUrl isWeekend itemMatching keepFieldsContaining last length merge
    mergeIntoObject pairedItem parseJson pluck quote randomItem removeDuplicates removeField
    removeFieldsContaining removeMarkdown removeTags renameKeys replaceSpecialChars setAll smartJoin
    sum toBoolean toDate toDateTime toDecimalNumber toFloat toInt toJsonString toNumber
    toSentenceCase toSnakeCase toTitleCase toWholeNumber union unique urlDecode urlEncode";
