//! Variables: locals, globals, and the members of both.

use super::builder::{Builder, compute, perform};
use super::features::Feature::{DynamicFrames, Packed, Threads};
use super::types::{Reach, Type};

/// The main thread and its workers.
pub const THREADS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Storage {
    /// The name is the address.
    Direct,
    ThreadLocal,
    /// A global array with an element for each thread.
    PerThread,
}

/// A variable that holds a valid value of its type.
#[derive(Clone)]
pub struct Place {
    pub name: String,
    pub kind: Type,
    pub storage: Storage,
}

impl Builder<'_> {
    /// Defines a global of a random type, of which each thread sees its own.
    pub fn add_global(&mut self) {
        let kind = self.random_type(Reach::Anywhere);
        let (storage, nature) = match self.one_in(2) {
            true => (Storage::ThreadLocal, format!("thread_local global {kind}")),
            false if self.has(Threads) => {
                (Storage::PerThread, format!("global [{THREADS} x {kind}]"))
            }
            false => (Storage::Direct, format!("global {kind}")),
        };
        let name = self.define_global(&nature, "zeroinitializer");
        self.globals.push(Place { name, kind, storage });
    }

    pub fn load(&mut self, kind: &Type, address: &str) -> String {
        compute!(self, "load {kind}, ptr {address}, align {}", self.known_alignment(kind))
    }

    pub fn store(&mut self, kind: &Type, value: &str, address: &str) {
        perform!(self, "store {kind} {value}, ptr {address}, align {}", self.known_alignment(kind));
    }

    /// What holds for any variable or member of this type.
    fn known_alignment(&self, kind: &Type) -> usize {
        if self.has(Packed) { 1 } else { kind.alignment().min(8) }
    }

    pub fn address(&mut self, place: &Place) -> String {
        let Place { name, kind, .. } = place;
        match place.storage {
            Storage::Direct => name.clone(),
            Storage::ThreadLocal => {
                compute!(self, "call ptr @llvm.threadlocal.address.p0(ptr {name})")
            }
            Storage::PerThread => {
                let thread = compute!(self, "load i64, ptr @support_thread_number");
                compute!(self, "getelementptr inbounds {kind}, ptr {name}, i64 {thread}")
            }
        }
    }

    /// The address of some variable or member of this type, if one is in scope.
    pub fn find_address(&mut self, wanted: &Type) -> Option<String> {
        let places: Vec<_> =
            self.function.places.iter().filter(|place| place.kind.holds(wanted)).cloned().collect();
        let place = (!places.is_empty()).then(|| self.pick(&places))?;
        let (mut address, mut kind) = (self.address(&place), place.kind);
        while kind != *wanted {
            let (index, member) = self.member_holding(&kind, wanted);
            // An index known only at run time keeps the variable in memory.
            let step = match kind {
                Type::Row(_, 2..) if self.one_in(2) => {
                    format!("{member}, ptr {address}, i64 {}", self.index_below(2))
                }
                Type::Vector(..) => format!("{member}, ptr {address}, i64 {index}"),
                _ => format!("{kind}, ptr {address}, i32 0, i32 {index}"),
            };
            address = compute!(self, "getelementptr inbounds {step}");
            kind = member;
        }
        Some(address)
    }

    pub fn member_holding(&mut self, whole: &Type, wanted: &Type) -> (usize, Type) {
        let members = whole.members().into_iter().enumerate();
        let members: Vec<_> = members.filter(|(_, member)| member.holds(wanted)).collect();
        self.pick(&members)
    }

    /// The type of some variable in scope, or of a member of one.
    pub fn type_in_scope(&mut self) -> Type {
        let mut kind = self.pick(&self.function.places.clone()).kind;
        while !kind.members().is_empty() && self.one_in(2) {
            kind =
                Some(self.pick(&kind.members())).filter(|member| member.size() > 0).unwrap_or(kind);
        }
        kind
    }

    pub fn add_variable(&mut self, name: String, kind: Type) {
        self.function.places.push(Place { name, kind, storage: Storage::Direct });
    }

    /// Declares a variable that starts with this value.
    pub fn bind(&mut self, kind: Type, value: &str) {
        let name = self.alloca(&kind);
        self.store(&kind, value, &name);
        self.add_variable(name, kind);
    }

    /// Declares a variable of a random type.
    pub fn declare(&mut self, depth: u32) {
        let kind = if self.one_in(6) {
            Type::Far(self.pick(&["@far_ahead", "@far_behind"]))
        } else {
            self.random_type(Reach::Frame)
        };
        let is_row = matches!(kind, Type::Row(..));
        let dynamic = self.has(DynamicFrames) && !matches!(kind, Type::Far(_));
        let name = if dynamic && self.one_in(3) {
            let extra = self.index_below(4);
            let count = compute!(self, "add i64 {extra}, 1");
            compute!(self, "alloca {kind}, i64 {count}")
        } else if dynamic && is_row {
            self.alloca(format!("{kind}, align 64"))
        } else {
            self.alloca(&kind)
        };
        self.removable(&name, |this| {
            let value = this.value(&kind, depth);
            if name.starts_with("%local") {
                perform!(this, "call void @llvm.lifetime.start.p0(i64 -1, ptr {name})");
            }
            this.store(&kind, &value, &name);
        });
        self.add_variable(name, kind);
    }

    /// Ends the scope of all but the first `kept` variables. Most are read, to keep them live.
    pub fn close_scope(&mut self, kept: usize) {
        for index in kept..self.function.places.len() {
            if !self.one_in(4) {
                self.removable("", |this| this.observe_place(&this.function.places[index].clone()));
            }
        }
        for place in self.function.places.split_off(kept) {
            if place.name.starts_with("%local") {
                self.removable("", |this| {
                    perform!(this, "call void @llvm.lifetime.end.p0(i64 -1, ptr {})", place.name)
                });
            }
        }
    }

    fn observe_place(&mut self, place: &Place) {
        let address = self.address(place);
        let value = self.load(&place.kind, &address);
        self.observe(&place.kind, &value);
    }

    /// Copies one variable to another as bytes, as C assigns structs.
    pub fn copy_variable(&mut self) {
        let kind = self.type_in_scope();
        if matches!(kind, Type::Far(_)) {
            return;
        }
        let [to, from] = [(); 2].map(|()| self.find_address(&kind).expect("the type is in scope"));
        let size = kind.size();
        perform!(
            self,
            "call void @llvm.memmove.p0.p0.i64(ptr {to}, ptr {from}, i64 {size}, i1 false)"
        );
    }
}
