//! The heap profile's estimates, and the names of objects.

use rootle_collector::*;

use crate::rig::{STACK_SLOTS, Thread, new_heap, word_at};

fn sampled(sampling: Sampling) -> Heap {
    new_heap(Config { sampling: Some(sampling), ..Config::default() })
}

fn enter(thread: &Thread, site: usize) {
    thread.root(STACK_SLOTS - 1).store(site);
}

fn profile(thread: &Thread) -> Profile {
    let mut profile = Profile::default();
    assert!(thread.mutator.inspect(thread.top, |heap| profile = heap.profile()));
    profile
}

fn usage(profile: &Profile, site: usize) -> Usage {
    profile[&Source { site: Some(Site(site)), name: None }]
}

#[track_caller]
fn assert_near(estimate: f64, truth: usize, error: f64) {
    assert!((estimate / truth as f64 - 1.0).abs() <= error, "{estimate} for {truth}");
}

#[test]
fn objects_of_every_size_are_estimated_without_bias() {
    let element = Part { bytes: 8, ..Part::default() };
    // SAFETY: there are no trace functions.
    let aligned = unsafe { Layout::new(Part::default(), element, 16) }.unwrap();
    let sites = [
        (Shape::plain(8, 0), 2000),
        (Shape::plain(16, 1).bare(), 1000),
        (Shape::plain(32, 3).bare(), 500),
        (Shape::of_layout(aligned, 2), 1000),
        (Shape::plain(600, 0), 50),
        (Shape::plain(5000, 0), 8),
        (Shape::plain(40_000, 0), 1),
    ];
    // Under that limit, objects that could be bare are made in batches, with headers.
    for (sampling, max_heap) in [
        (Sampling::Thinning, None),
        (Sampling::Every(2000), None),
        (Sampling::Every(2000), Some(8 << 20)),
    ] {
        let heap = new_heap(Config { sampling: Some(sampling), max_heap, ..Config::default() });
        let thread = Thread::new(&heap);
        for round in 0..400 {
            for step in 0..2000 {
                for (site, (shape, count)) in sites.iter().enumerate() {
                    enter(&thread, site);
                    if step % (2000 / count) == 0 {
                        thread.allocate(shape);
                    }
                }
            }
            if round % 7 == 0 {
                thread.collect(CollectionKind::Minor);
            }
        }
        let profile = profile(&thread);
        for (site, (_, count)) in sites.iter().enumerate() {
            let error = if sampling == Sampling::Thinning { 0.15 } else { 0.05 };
            assert_near(usage(&profile, site).freed.objects, 400 * count, error);
            assert_eq!(usage(&profile, site).in_use, Amount::default());
        }
    }
}

#[test]
fn a_type_in_use_is_counted_exactly_from_a_few_samples() {
    let heap = sampled(Sampling::Every(20_000));
    let thread = Thread::new(&heap);
    let mut bytes = [0; 2];
    for _ in 0..10_000 {
        for (site, size) in [(0, 16), (1, 72)] {
            enter(&thread, site);
            bytes[site] += thread.object(thread.push(site, size).unwrap()).size();
        }
    }
    thread.collect(CollectionKind::Minor);
    let kept = profile(&thread);
    assert!(thread.stat("objects_moved") > 0);
    (0..2).for_each(|site| assert_near(usage(&kept, site).in_use.bytes, bytes[site], 1e-9));
    thread.root(0).store(0);
    assert_eq!(usage(&profile(&thread), 0).in_use, Amount::default());
}

#[test]
fn the_living_and_the_dead_are_named_by_tag_and_by_form() {
    let heap = sampled(Sampling::Every(1));
    let thread = Thread::new(&heap);
    heap.name(Pattern::Form(Form::plain(13, u64::MAX)), "pair");
    heap.name(Pattern::Form(Form::plain(16, 3)), "closure");
    heap.name(Pattern::Form(Form::plain(512, 1 << 63)), "wide");
    heap.name(Pattern::Form(Form::array(8, 0)), "vector");
    heap.name(Pattern::Form(Form::array(800, 2)), "table");
    heap.name(Pattern::AnySize(0), "text");
    heap.name(Pattern::Tag { mask: 0xff, tag: 7 }, "seven");
    let array = |prefix, refs, count| Shape::array(prefix, refs, count).unwrap();
    for (shape, first_word, name) in [
        (Shape::plain(16, 3), 0, Some("pair or closure")),
        (Shape::plain(512, 1 << 63), 0, Some("wide")),
        (array(8, 0, 5000), 0, Some("vector")),
        (array(8, 0, 0), 0, Some("vector")),
        (array(800, 2, 3), 0, Some("table")),
        (Shape::plain(100, 0), 7, Some("text")),
        (Shape::plain(24, 2), 0x107, Some("seven")),
        (Shape::plain(24, 2), 0, None),
    ] {
        let source = Source { site: Some(Site(0)), name };
        let before = profile(&thread).get(&source).copied().unwrap_or_default();
        for _ in 0..3 {
            thread.root(0).store(thread.allocate(&shape));
            word_at(thread.root(0).load()).store(first_word);
        }
        thread.hash(thread.root(0).load());
        let after = profile(&thread)[&source];
        assert_eq!((after.freed.objects - before.freed.objects, after.in_use.objects), (2.0, 1.0));
        thread.root(0).store(0);
    }
}
