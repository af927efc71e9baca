//! What a call may do, judged from its callee's name and attributes.

use crate::llvm::{Place, TypeKind, Value, ValueKind};

/// The attribute that keeps a call from becoming a statepoint.
pub const LEAF: &str = "gc-leaf-function";

/// C library functions that neither block nor call back, whatever they are given.
const PURE_LIBRARY: &[&str] = &[
    "__ctype_b_loc",
    "__ctype_tolower_loc",
    "__ctype_toupper_loc",
    "__errno_location",
    "bcmp",
    "memchr",
    "memcmp",
    "memcpy",
    "memmove",
    "memset",
    "stpcpy",
    "strcat",
    "strchr",
    "strcmp",
    "strcpy",
    "strcspn",
    "strlen",
    "strncmp",
    "strncpy",
    "strnlen",
    "strrchr",
    "strspn",
    "strstr",
];

/// Languages reuse these names, so they count only with floating-point parameters.
const MATHEMATICS: &[&str] = &[
    "acos", "asin", "atan", "atan2", "cbrt", "ceil", "cos", "cosh", "exp", "exp2", "fabs", "floor",
    "fmax", "fmin", "fmod", "hypot", "log", "log10", "log2", "pow", "rint", "round", "sin", "sinh",
    "sqrt", "tan", "tanh", "trunc",
];

/// C library functions that return a pointer into an argument, or keep one.
const RETAINING_LIBRARY: &[&str] = &[
    "bsearch",
    "fgets",
    "index",
    "memccpy",
    "memchr",
    "memmem",
    "mempcpy",
    "memrchr",
    "rindex",
    "stpcpy",
    "stpncpy",
    "strcasestr",
    "strcat",
    "strchr",
    "strchrnul",
    "strcpy",
    "strncat",
    "strncpy",
    "strpbrk",
    "strrchr",
    "strstr",
    "strtod",
    "strtof",
    "strtok",
    "strtol",
    "strtold",
    "strtoll",
    "strtoul",
    "strtoull",
    "wcschr",
    "wmemchr",
];

const RETURNS_TWICE: &[&str] =
    &["setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "getcontext", "vfork"];

/// Where a call leads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Callee {
    /// No collection can happen during the call.
    Leaf,
    /// A function whose body is in this module.
    Defined(Value),
    /// Anything else.
    Unknown,
}

impl Callee {
    pub fn of(call: Value) -> Self {
        if call.callee().kind() == ValueKind::InlineAssembly || returns_twice(call) {
            return Self::Leaf;
        }
        match call.called_function() {
            Some(function) if function.is_exact_definition() => Self::Defined(function),
            Some(function) if function.is_intrinsic() || is_pure_library(function) => Self::Leaf,
            // Other pipelines mark variadic calls only because LLVM cannot rewrite them.
            _ if call.call_attribute(Place::Function, LEAF).is_some()
                && !call.signature().is_variadic() =>
            {
                Self::Leaf
            }
            _ => Self::Unknown,
        }
    }
}

/// Whether callers, in any module, take this function for one that cannot collect.
pub fn is_pure_library(function: Value) -> bool {
    let name = function.name();
    let is_mathematics = |name: &str| MATHEMATICS.contains(&name) && takes_only_floats(function);
    PURE_LIBRARY.contains(&name.as_str())
        || is_mathematics(&name)
        || name.strip_suffix('f').is_some_and(is_mathematics)
}

fn takes_only_floats(function: Value) -> bool {
    function.value_type().result().kind() == TypeKind::Float
        && function.parameters().iter().all(|parameter| parameter.ty().kind() == TypeKind::Float)
}

pub fn retains_arguments(call: Value) -> bool {
    call.called_function().is_some_and(|callee| {
        callee.is_declaration() && RETAINING_LIBRARY.contains(&callee.name().as_str())
    })
}

pub fn returns_twice(call: Value) -> bool {
    call.call_attribute(Place::Function, "returns_twice").is_some()
        || RETURNS_TWICE.contains(&call.callee_name().as_str())
}

/// Whether `value` is a call that returns a new, zeroed, young object.
pub fn is_allocation(value: Value) -> bool {
    matches!(
        value.callee_name().as_str(),
        "rootle_alloc" | "rootle_alloc_array" | "rootle_alloc_layout"
    )
}

/// Whether attributes promise that the callee keeps no copy of argument `index`.
pub fn only_borrows(call: Value, index: usize) -> bool {
    let attribute = |name| call.call_attribute(Place::Parameter(index), name);
    // LLVM 21 renamed `nocapture` to `captures(none)`.
    attribute("nocapture").is_some()
        || attribute("captures").is_some_and(|captures| captures.as_number() == 0)
}
