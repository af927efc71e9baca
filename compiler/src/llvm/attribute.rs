//! Attributes of functions and calls. A name that LLVM does not know is a string attribute.

use super::api::*;
use super::numbering::numbering;
use super::{Type, Value, ValueKind};

/// One attribute, with its value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Attribute(Raw);

/// What an attribute is attached to.
#[derive(Clone, Copy)]
pub enum Place {
    Function,
    Result,
    Parameter(usize),
}

/// All that a function reads and writes.
#[derive(Clone, Copy)]
pub enum Memory {
    Arguments,
    Inaccessible,
}

impl Place {
    fn index(self) -> u32 {
        match self {
            Self::Function => u32::MAX,
            Self::Result => 0,
            Self::Parameter(index) => index as u32 + 1,
        }
    }
}

fn known_kind(name: &str) -> Option<u32> {
    Some(LLVMGetEnumAttributeKindForName(name)).filter(|&kind| kind != 0)
}

impl Attribute {
    pub fn flag(name: &str) -> Self {
        known_kind(name).map_or_else(
            || Self::text(name, ""),
            |kind| LLVMCreateEnumAttribute(context(), kind, 0),
        )
    }

    pub fn number(name: &str, number: u64) -> Self {
        LLVMCreateEnumAttribute(
            context(),
            known_kind(name).expect("LLVM knows the attribute"),
            number,
        )
    }

    pub fn memory(memory: Memory) -> Self {
        let bits = match memory {
            Memory::Arguments => numbering().argument_memory,
            Memory::Inaccessible => numbering().inaccessible_memory,
        };
        Self::number("memory", bits)
    }

    /// Asks for CFI that is right at every instruction.
    pub fn unwind_table() -> Self {
        Self::number("uwtable", numbering().asynchronous_tables)
    }

    pub fn text(key: &str, text: &str) -> Self {
        LLVMCreateStringAttribute(context(), key, text)
    }

    pub fn as_number(self) -> u64 {
        LLVMGetEnumAttributeValue(self)
    }

    pub fn as_text(self) -> String {
        counted_text(|length| LLVMGetStringAttributeValue(self, length))
    }

    pub fn as_type(self) -> Type {
        LLVMGetTypeAttributeValue(self)
    }
}

impl Value {
    /// An attribute of this function, or of this call site alone.
    pub fn attribute(self, place: Place, name: &str) -> Option<Attribute> {
        let index = place.index();
        match known_kind(name) {
            _ if self.kind() == ValueKind::Function => self.function_attribute(place, name),
            Some(kind) => LLVMGetCallSiteEnumAttribute(self, index, kind),
            None => LLVMGetCallSiteStringAttribute(self, index, name),
        }
    }

    pub(super) fn function_attribute(self, place: Place, name: &str) -> Option<Attribute> {
        let index = place.index();
        match known_kind(name) {
            Some(kind) => LLVMGetEnumAttributeAtIndex(self, index, kind),
            None => LLVMGetStringAttributeAtIndex(self, index, name),
        }
    }

    /// An attribute of this call site, or else of the function that it calls.
    pub fn call_attribute(self, place: Place, name: &str) -> Option<Attribute> {
        self.attribute(place, name).or_else(|| self.called_function()?.attribute(place, name))
    }

    /// Whether this function, or this call site alone, has a function attribute.
    pub fn has_flag(self, name: &str) -> bool {
        self.attribute(Place::Function, name).is_some()
    }

    pub fn add_flag(self, name: &str) {
        self.add_attribute(Place::Function, Attribute::flag(name));
    }

    /// Makes the `always-inline` pass inline this function or call.
    pub fn always_inline(self) {
        self.remove_attribute(Place::Function, "noinline");
        self.add_flag("alwaysinline");
    }

    /// Makes LLVM's passes leave this function as it is.
    pub fn leave_unoptimised(self) {
        for name in ["alwaysinline", "minsize", "optsize", "optdebug"] {
            self.remove_attribute(Place::Function, name);
        }
        self.add_flag("noinline");
        self.add_flag("optnone");
    }

    pub fn add_attribute(self, place: Place, attribute: Attribute) {
        if self.kind() == ValueKind::Function {
            LLVMAddAttributeAtIndex(self, place.index(), attribute);
        } else {
            LLVMAddCallSiteAttribute(self, place.index(), attribute);
        }
    }

    pub fn remove_attribute(self, place: Place, name: &str) {
        let index = place.index();
        match (self.kind() == ValueKind::Function, known_kind(name)) {
            (true, Some(kind)) => LLVMRemoveEnumAttributeAtIndex(self, index, kind),
            (true, None) => LLVMRemoveStringAttributeAtIndex(self, index, name),
            (false, Some(kind)) => LLVMRemoveCallSiteEnumAttribute(self, index, kind),
            (false, None) => LLVMRemoveCallSiteStringAttribute(self, index, name),
        }
    }

    /// All attributes of this call site at one place.
    pub fn call_site_attributes(self, place: Place) -> Vec<Attribute> {
        let count = LLVMGetCallSiteAttributeCount(self, place.index());
        // SAFETY: this is a call, and the array has room for all.
        filled(count, |attributes| unsafe {
            LLVMGetCallSiteAttributes(self, place.index(), attributes)
        })
    }

    /// Adds to this function or call the attributes that the call `source` has at `from`.
    pub fn copy_attributes(self, place: Place, source: Self, from: Place) {
        for attribute in source.call_site_attributes(from) {
            self.add_attribute(place, attribute);
        }
    }
}
