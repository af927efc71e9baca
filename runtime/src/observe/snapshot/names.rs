//! What a snapshot calls its objects, and the places that hold roots.

use rootle_collector::{Origin, Site};
use rootle_stackmap::unwind::{CodeAddress, ReturnAddress, Symbolizer};
use rustc_hash::FxHashMap;

use super::graph::{Class, Graph};
use crate::linux::loader::Loader;
use crate::linux::module::is_in_module;
use crate::observe::profile::Catalog;
use crate::thread::Thread;

/// If so many samples of a form, and no others, come from one line, they speak for all its objects.
const ENOUGH_SAMPLES: usize = 32;

/// The name of each class of objects. The viewer groups those whose names are the same.
pub fn of_classes(graph: &Graph, mut catalog: Option<Catalog>) -> Vec<String> {
    let mut allocators = FxHashMap::default();
    let mut allocator = |site: Site| {
        allocators.entry(site).or_insert_with(|| catalog.as_mut()?.allocator(site)).clone()
    };
    let mut samples = vec![0; graph.classes.len()];
    graph.objects.iter().for_each(|object| samples[object.class] += 1);
    let mut agreed = FxHashMap::default();
    for (class, samples) in graph.classes.iter().zip(samples) {
        if let Class::Unnamed { form, site: Some(site), .. } = *class {
            let place = allocator(site);
            let (common, votes) = agreed.entry(form).or_insert_with(|| (place.clone(), 0));
            common.take_if(|common| Some(&*common) != place.as_ref());
            *votes += samples;
        }
    }
    let of_form = |form| agreed.get(&form).filter(|it| it.1 >= ENOUGH_SAMPLES)?.0.clone();
    let name = |class: &Class| match *class {
        Class::Named(name) => name.to_owned(),
        Class::Unnamed { form, bytes, site } => {
            let place = site.map_or_else(|| of_form(form), &mut allocator);
            match place {
                Some(place) => format!("{} from {place}", form.kind_name()),
                None => format!("{}, {bytes} bytes", form.kind_name()),
            }
        }
    };
    graph.classes.iter().map(name).collect()
}

pub fn of_origin(symbolizer: &mut Symbolizer, loader: &Loader, origin: Origin) -> String {
    let variable = |kind: &str, name: Option<String>| match name {
        Some(name) => format!("the {kind} variable {name}"),
        None => format!("a {kind} variable"),
    };
    match origin {
        Origin::Named(name) => name.to_owned(),
        Origin::Frame(address) => frame(symbolizer, address.get()),
        Origin::Global(address) => variable("global", symbolizer.variable(address.get())),
        // The symbolizer is slow to give up on an address, and there may be many in memory from malloc.
        Origin::Added(address) if !is_in_module(address.get()) => origin.in_general().to_owned(),
        Origin::Added(address) => match symbolizer.variable(address.get()) {
            None => origin.in_general().to_owned(),
            name => variable("global", name),
        },
        Origin::ThreadLocal(distance) => {
            let own_copy = Thread::current().address().wrapping_add(distance);
            let found = loader.with_modules(|modules| {
                modules
                    .iter()
                    .find_map(|it| Some((it.extent().start, it.thread_local_offset(own_copy)?)))
            });
            let name = found.and_then(|(module, offset)| symbolizer.thread_local(module, offset));
            variable("thread-local", name)
        }
    }
}

fn frame(symbolizer: &mut Symbolizer, address: usize) -> String {
    let address = CodeAddress::Return(ReturnAddress(address));
    let frames = symbolizer.frames(address);
    let place = match frames.first() {
        Some(frame) if frame.line.is_some() => {
            frames.iter().map(ToString::to_string).collect::<Vec<_>>().join(", inlined in ")
        }
        _ => symbolizer.describe(address),
    };
    format!("the frame of {place}")
}
