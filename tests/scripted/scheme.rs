//! The Scheme compiler of `examples/scheme`, from source text to a collected program.

use std::fs;

use rootle_tests::{Command, Scratch, checkout};

fn compiler(scratch: &Scratch, source: impl AsRef<[u8]>) -> Command {
    let python = checkout().join("target/venv/bin/python");
    assert!(python.exists(), "run scripts/install-python first");
    scratch.write("program.scm", source);
    scratch
        .shell(r#""$PYTHON" -m scheme program.scm > program.ll"#)
        .variable("PYTHON", python)
        .variable("PYTHONPATH", checkout().join("examples/scheme"))
}

fn build(source: impl AsRef<[u8]>, level: &str) -> Scratch {
    let scratch = Scratch::new();
    compiler(&scratch, source).succeeds();
    scratch.link(&format!("{level} program.ll -o program")).succeeds();
    scratch
}

/// The program's `; prints:` comments hold its output.
fn prints_what_it_says(name: &str, level: &str, allocations_per_collection: u32) {
    let path = checkout().join(format!("examples/scheme/programs/{name}.scm"));
    let source = fs::read_to_string(path).expect("the program exists");
    let expected: String =
        source.split_inclusive('\n').filter_map(|line| line.strip_prefix("; prints: ")).collect();
    let scratch = build(&source, level);
    scratch.program("program").succeeds().prints(&expected);
    let stress = format!("ROOTLE_STRESS={allocations_per_collection} ROOTLE_VERIFY=1");
    scratch.program("program").env(&stress).succeeds().prints(&expected).collected_and_moved();
}

macro_rules! programs {
    ($($test:ident: $name:literal, $level:literal, $stress:literal;)*) => {$(
        #[test]
        fn $test() {
            prints_what_it_says($name, $level, $stress);
        }
    )*};
}

programs! {
    church_numerals_survive_stress: "church", "-O2", 7;
    derivatives_survive_stress: "derivative", "-O2", 211;
    lazy_streams_survive_stress: "primes", "-O2", 101;
    queens_survive_stress: "queens", "-O2", 101;
    sorting_survives_stress: "sort", "-O2", 101;
    strings_and_vectors_survive_stress: "strings", "-O2", 7;
    tak_survives_stress: "tak", "-O2", 31;
    tail_calls_take_no_stack: "tail-calls", "-O2", 1;
    tail_calls_take_no_stack_unoptimised: "tail-calls", "-O0", 1;
    weak_tables_drop_dead_keys: "weak-tables", "-O2", 31;
    weak_tables_drop_dead_keys_unoptimised: "weak-tables", "-O0", 31;
}

#[test]
fn pairs_boxes_and_closures_that_do_not_escape_are_not_allocated() {
    let source = "(define (step i total)
                    (let* ((pair (cons i (list total))) (add (lambda (n) (+ n i))))
                      (set! total (add (car (cdr pair))))
                      total))
                  (print (let loop ((i 0) (total 0)) (if (= i 1000000) total (loop (+ i 1) (step i total)))))";
    let scratch = build(source, "-O2");
    let run = scratch.program("program").succeeds();
    assert!(run.prints("499999500000\n").stat("allocated_bytes") < 1 << 20);
}

#[test]
fn a_fault_at_run_time_is_named() {
    let faults = [
        ("(car 1)", "car: wrong type, expected pair"),
        ("(vector-ref (vector 1) 1)", "vector-ref: out of range"),
        ("(* 4611686018427387903 2)", "*: overflow"),
        ("(length 1 2)", "length: wrong number of arguments"),
    ];
    for (source, message) in faults {
        build(source, "-O0").program("program").fails_with(message);
    }
}

#[test]
fn a_fault_in_the_source_is_named() {
    let faults = [
        ("(print nowhere)", "nowhere is not defined"),
        ("(print 1", "the file ends inside an expression"),
        ("(if)", "bad syntax: (if)"),
        ("(let ((a)) a)", "bad bindings: ((a))"),
        ("(cons 1)", "cons takes 2 arguments, not 1"),
    ];
    let scratch = Scratch::new();
    for (source, message) in faults {
        compiler(&scratch, source).fails_with(message);
    }
}

#[test]
fn a_file_saved_on_windows_gives_the_same_program() {
    let scratch = build("\u{feff}; comment\r\n(print \"a\r\nb\")\r\n", "-O0");
    scratch.program("program").succeeds().prints("a\nb\n");
}

#[test]
fn the_tutorial_quotes_the_compiler_as_it_is() {
    let read = |path: &str| fs::read_to_string(checkout().join(path)).expect("the file exists");
    let unindented = |text: &str| text.lines().map(str::trim).collect::<Vec<_>>().join("\n");
    let files = ["values", "codegen", "primitives"];
    let code = files.map(|file| unindented(&read(&format!("examples/scheme/scheme/{file}.py"))));
    let tutorial = read("docs/tutorial.md");
    let blocks: Vec<&str> = tutorial.split("```python\n").skip(1).collect();
    assert!(!blocks.is_empty());
    for block in blocks {
        let (quoted, _) = block.split_once("```").expect("the block is closed");
        for excerpt in quoted.split("\n\n").map(unindented) {
            assert!(code.iter().any(|file| file.contains(&excerpt)), "out of date:\n{excerpt}");
        }
    }
}

/// The REPL, with its errors among its output.
fn repl(scratch: &Scratch, script: &str) -> Command {
    scratch
        .shell(&format!(r#"repl() {{ exec "$PYTHON" -m scheme 2>&1; }}; {script}"#))
        .variable("PYTHON", checkout().join("target/venv/bin/python"))
        .variable("PYTHONPATH", checkout().join("examples/scheme"))
}

#[test]
fn the_repl_keeps_its_heap_through_every_kind_of_error() {
    let scratch = Scratch::new();
    scratch.write(
        "before.scm",
        "(define kept (map (lambda (n) (list 'item n)) (iota 2)))\n\
         (define (even? n) (if (= n 0) #t\n (odd? (- n 1))))\n\
         (define (odd? n) (if (= n 0) #f (even? (- n 1))))\n\
         (even? 10) (eq? (car (car kept)) 'item)\n\
         (car 1) missing\n)\n\
         (define (deep n) (cons n (deep (+ n 1))))\n(deep 0) (deep 0)\n\
         (define (grow items) (grow (cons (make-vector 20 items) items)))\n(grow '()) (grow '())\n\
         (define (spin n) (set! kept (reverse (reverse kept))) (spin (+ n 1)))\n\
         (begin (repeat 5000 (lambda (i) (write-byte 32))) (spin 0))\n",
    );
    // The spaces overflow stdio's buffer, which shows that the loop's form is running.
    let script = r#"mkfifo in; repl <in >out & exec 3>in; cat before.scm >&3
        until grep -q '     ' out; do kill -0 $!; sleep 0.05; done
        kill -INT $!; echo '(collect-garbage) kept' >&3; exec 3>&-; wait $!; tr -s ' ' <out"#;
    let session = repl(&scratch, &format!("set -m; {script}")).env("ROOTLE_MAX_HEAP=24M");
    session.succeeds().prints(
        "#t\n#t\nerror: car: wrong type, expected pair\n\
         error: missing is not defined as a variable\nerror: unexpected )\n\
         error: stack overflow\nerror: stack overflow\nerror: out of memory\nerror: out of memory\n \
         error: interrupted\n((item 0) (item 1))",
    );
}
