//! What clang's type-based alias tags say about a word of memory.

use crate::llvm::Value;

const NUMBERS: [&str; 10] = [
    "_Bool",
    "bool",
    "short",
    "int",
    "long",
    "long long",
    "__int128",
    "float",
    "double",
    "long double",
];

/// A tag is (base type, accessed type, offset), and a type begins with its name.
fn accessed_type(tag: Value) -> String {
    let name =
        tag.metadata_operands().get(1).and_then(|ty| ty.metadata_operands().first().copied());
    name.map(Value::metadata_text).unwrap_or_default()
}

pub fn is_number(tag: Value) -> bool {
    NUMBERS.contains(&accessed_type(tag).as_str())
}

/// Whether the tags of a `memcpy` say that all it copies are numbers.
pub fn copies_only_numbers(copy: Value) -> bool {
    let lists_numbers = |fields: Value| {
        fields
            .metadata_operands()
            .chunks(3)
            .all(|field| field.get(2).copied().is_some_and(is_number))
    };
    copy.metadata("tbaa.struct").is_some_and(lists_numbers)
        || copy.metadata("tbaa").is_some_and(is_number)
}

/// Names such as `any pointer` and `p1 _ZTS4Node`.
pub fn is_pointer(tag: Value) -> bool {
    let name = accessed_type(tag);
    name.ends_with(" pointer")
        || name
            .strip_prefix('p')
            .is_some_and(|rest| rest.starts_with(|next: char| next.is_ascii_digit()))
}
