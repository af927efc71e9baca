//! One JIT's modules: what each name means, and which module keeps which alive.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, CString};

use anyhow::{Context, Result, bail, ensure};
use rootle_compiler::{Linked, Linker, MANIFEST_SYMBOL, THREAD_LOCAL_SUFFIX, ThreadLocal};

use crate::object_file::{self, Symbol};
use crate::runtime::ThreadId;
use crate::started::Started;
use crate::{process_symbols, thread_locals};

/// So many modules have about a megabyte.
const FEWEST_TO_TRIM: usize = 48;

/// A module's number. Later ones have greater numbers.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Ticket(pub u64);

#[derive(Default)]
pub struct Modules {
    by_ticket: BTreeMap<Ticket, Module>,
    /// Several modules may have one weak name, which lasts until all of them are removed.
    exports: BTreeMap<CString, BTreeMap<Ticket, Export>>,
    of_host: BTreeMap<CString, usize>,
    /// The most modules that there have been since `malloc` last gave memory back.
    most: usize,
}

#[derive(Clone, Copy)]
struct Export {
    address: usize,
    /// The module that its users must keep. For a weak name, that is the first that had it.
    owner: Ticket,
    /// A weak variable has one copy, even if that copy's module is still running its constructors.
    is_weak_variable: bool,
}

#[derive(Default)]
pub struct Module {
    /// Until it is started.
    pub object: Option<Vec<u8>>,
    pub started: Option<Started>,
    /// The only thread that sees its names, while that runs its constructors.
    pub constructing: Option<ThreadId>,
    /// Nothing, if the host's own linker has it.
    memory: Option<Linked>,
    names: Vec<CString>,
    links: Links,
    users: usize,
    is_removed: bool,
}

/// What a module's imports lead to.
#[derive(Default)]
struct Links {
    modules: BTreeSet<Ticket>,
    #[expect(clippy::vec_box, reason = "the module's code holds their addresses")]
    thread_locals: Vec<Box<ThreadLocal>>,
}

impl Modules {
    pub fn get(&mut self, ticket: Ticket) -> Option<&mut Module> {
        self.by_ticket.get_mut(&ticket)
    }

    /// Oldest first.
    pub fn tickets(&self) -> Vec<Ticket> {
        self.by_ticket.keys().copied().collect()
    }

    /// With an address of zero, takes the name back.
    pub fn define(&mut self, name: &CStr, address: usize) -> Result<()> {
        self.refuse_if_exported(name)?;
        match address {
            0 => self.of_host.remove(name),
            _ => self.of_host.insert(name.to_owned(), address),
        };
        Ok(())
    }

    pub fn look_up(&self, name: &CStr) -> Result<usize> {
        let address =
            self.export(name).map(|it| it.address).or_else(|| self.of_host.get(name).copied());
        address.with_context(|| {
            format!("no module defines `{}`, or its linkage is internal", name.to_string_lossy())
        })
    }

    /// Keeps an object that the host will link.
    pub fn add_unlinked(&mut self, ticket: Ticket, object: Vec<u8>) {
        self.by_ticket.insert(ticket, Module { object: Some(object), ..Module::default() });
    }

    /// Links an object, and returns the address of its manifest.
    pub fn link(&mut self, ticket: Ticket, object: Vec<u8>, linker: &mut Linker) -> Result<usize> {
        let symbols = object_file::symbols(&object)?;
        let mut links = Links::default();
        let mut imports = self.resolve_imports(&symbols.imports, &mut links)?;
        imports.extend(self.resolve_exports(&symbols.exports, &mut links)?);
        let names: Vec<_> = symbols.exports.iter().map(|symbol| symbol.name.as_c_str()).collect();
        let (memory, addresses) =
            linker.link(&object, &imports, &names).context("cannot link the module")?;

        let mut addresses = BTreeMap::from_iter(addresses);
        let manifest = addresses.remove(&CString::new(MANIFEST_SYMBOL)?).context("no manifest")?;
        for Symbol { name, is_weak, is_function } in &symbols.exports {
            let Some(&address) = addresses.get(name) else { continue };
            let own = Export { address, owner: ticket, is_weak_variable: *is_weak && !is_function };
            let all = self.exports.entry(name.clone()).or_default();
            let is_bound =
                |it: &&Export| it.address == address && links.modules.contains(&it.owner);
            let earlier = all.values().next().filter(is_bound);
            all.insert(ticket, earlier.copied().unwrap_or(own));
        }
        for used in &links.modules {
            self.by_ticket.entry(*used).and_modify(|module| module.users += 1);
        }
        let module = Module {
            object: Some(object),
            constructing: Some(ThreadId::current()),
            memory: Some(memory),
            names: addresses.into_keys().collect(),
            links,
            ..Module::default()
        };
        self.by_ticket.insert(ticket, module);
        Ok(manifest)
    }

    /// Frees the module's names, and hands the module over unless another is linked to it.
    pub fn remove(&mut self, ticket: Ticket) -> Option<Module> {
        let module = self.by_ticket.get_mut(&ticket)?;
        module.is_removed = true;
        for name in module.names.drain(..) {
            if self
                .exports
                .get_mut(&name)
                .is_some_and(|all| all.remove(&ticket).is_some() && all.is_empty())
            {
                self.exports.remove(&name);
            }
        }
        if module.users == 0 { self.by_ticket.remove(&ticket) } else { None }
    }

    /// Frees a module that has been stopped. Returns the removed ones that only it was keeping.
    pub fn release(&mut self, module: Module) -> Vec<Module> {
        drop(module.memory);
        self.trim_if_shrunk();
        let let_go = |ticket| {
            let used = self.by_ticket.get_mut(&ticket)?;
            used.users -= 1;
            (used.users == 0 && used.is_removed).then(|| self.by_ticket.remove(&ticket))?
        };
        module.links.modules.into_iter().filter_map(let_go).collect()
    }

    /// Most of a module's memory is ORC's, in small blocks, whose pages `malloc` keeps unless asked.
    fn trim_if_shrunk(&mut self) {
        let count = self.by_ticket.len();
        self.most = self.most.max(count);
        if self.most - count >= count.max(FEWEST_TO_TRIM) {
            self.most = count;
            // SAFETY: it takes no pointer, and frees nothing that is in use.
            unsafe { libc::malloc_trim(0) };
        }
    }

    fn resolve_imports<'a>(
        &self,
        imports: &'a [Symbol],
        links: &mut Links,
    ) -> Result<Vec<(&'a CStr, usize)>> {
        let (mut resolved, mut missing) = (Vec::new(), Vec::new());
        for Symbol { name, is_weak, .. } in imports {
            match self.resolve(name, links, process_symbols::find).or(is_weak.then_some(0)) {
                Some(address) => resolved.push((name.as_c_str(), address)),
                None => missing.push(format!("`{}`", as_written(name))),
            }
        }
        if !missing.is_empty() {
            bail!(
                "undefined symbol {}: define it in an earlier module or with rootle_jit_define, \
                 or have the program export it",
                missing.join(", ")
            );
        }
        Ok(resolved)
    }

    /// The weak definitions that give way to one that is there already.
    fn resolve_exports<'a>(
        &self,
        exports: &'a [Symbol],
        links: &mut Links,
    ) -> Result<Vec<(&'a CStr, usize)>> {
        let mut overridden = Vec::new();
        for Symbol { name, is_weak, is_function } in exports {
            if *is_weak {
                // An inline variable must have one copy. A function's own copy is sure to be managed.
                let in_process =
                    if *is_function { |_: &CStr| None } else { process_symbols::find_loaded };
                overridden
                    .extend(self.resolve(name, links, in_process).map(|it| (name.as_c_str(), it)));
            } else {
                self.refuse_if_exported(name)?;
                ensure!(
                    !self.of_host.contains_key(name),
                    "duplicate symbol `{}`: rootle_jit_define has defined it already",
                    name.to_string_lossy()
                );
            }
        }
        Ok(overridden)
    }

    fn resolve(
        &self,
        name: &CStr,
        links: &mut Links,
        in_process: fn(&CStr) -> Option<usize>,
    ) -> Option<usize> {
        if let Some(Export { owner, address, .. }) = self.export(name) {
            links.modules.insert(owner);
            return Some(address);
        }
        let outside = |name: &CStr| self.of_host.get(name).copied().or_else(|| in_process(name));
        let Some(variable) = name.to_bytes().strip_suffix(THREAD_LOCAL_SUFFIX.as_bytes()) else {
            return outside(name);
        };
        let index = process_symbols::tls_index(outside(&CString::new(variable).ok()?)?)?;
        links.thread_locals.push(Box::new(thread_locals::of_host(index)));
        Some(std::ptr::from_ref(&**links.thread_locals.last()?).expose_provenance())
    }

    fn export(&self, name: &CStr) -> Option<Export> {
        let &export = self.exports.get(name)?.values().next()?;
        let constructing = self.by_ticket[&export.owner].constructing;
        let is_ready = constructing.is_none_or(|thread| thread == ThreadId::current());
        (is_ready || export.is_weak_variable).then_some(export)
    }

    fn refuse_if_exported(&self, name: &CStr) -> Result<()> {
        ensure!(
            !self.exports.contains_key(name),
            "duplicate symbol `{}`: an earlier module defines it, and must be removed first",
            as_written(name)
        );
        Ok(())
    }
}

/// A symbol's name in the IR.
fn as_written(name: &CStr) -> String {
    name.to_string_lossy().trim_end_matches(THREAD_LOCAL_SUFFIX).to_owned()
}
