//! What `rootle cc -O2` adds to a function, and what it leaves out.

use rootle_tests::Scratch;

const BARRIER: &str = "@rootle_barrier";
const POLL: &str = "@rootle_stop_requested";

#[test]
fn a_huge_initialiser_calls_its_fast_paths_and_is_still_right() {
    let scratch = Scratch::new();
    let statements = "  list = rootle_alloc(16, 1), list->value = 1, rootle_poll(), list->next = head, head = list;\n".repeat(600);
    let program = format!(
        "#include \"check.h\"\nint main(void) {{\n  rootle_init(NULL);\n  List list, head = 0;\n\
         {statements}  printf(\"%ld\", sum(head));\n}}\n"
    );
    scratch.write("huge.c", program);
    scratch.link("huge.c -o huge").succeeds();
    scratch.command("grep -c rootle.barrier huge").succeeds();
    let run = scratch.program("huge").env("ROOTLE_STRESS=7 ROOTLE_VERIFY=1");
    run.succeeds().prints("600").collected_and_moved();
}

#[test]
fn barriers_and_polls_go_only_where_they_are_needed() {
    let scratch = Scratch::new();
    scratch.copy("tests/scripted/inputs/codegen");
    let ir = scratch.rootle_cc("-S -emit-llvm -o - shapes.c").succeeds().stdout;
    let body = |name: &str| {
        let is_named = |text: &&str| {
            text.lines().next().is_some_and(|line| line.contains(&format!("@{name}(")))
        };
        let text = ir.split("\ndefine ").find(is_named).expect("the function is defined");
        text.split_once("\n}").expect("the function ends").0
    };

    assert!(body("mutates").contains(BARRIER));
    for name in
        ["initialises", "finishes_a_new_object", "stores_no_reference", "allocates_in_a_loop"]
    {
        assert!(!body(name).contains(BARRIER), "{}", body(name));
    }
    assert!(!body("initialises").contains("@rootle_alloc"), "{}", body("initialises"));
    for name in ["allocates_in_a_loop", "short_loop", "mutates"] {
        assert!(!body(name).contains(POLL), "{}", body(name));
    }
    for (name, lanes) in [("sums", " x i32>"), ("scales", " x float>")] {
        let blocks: Vec<_> = body(name).split("\n\n").collect();
        let is_vector_loop = |block: &&str| block.contains(lanes) && block.contains(" = load <");
        assert!(blocks.iter().any(is_vector_loop), "{}", body(name));
        assert!(blocks.iter().any(|block| block.contains(POLL)), "{}", body(name));
        assert!(!blocks.iter().any(|block| is_vector_loop(block) && block.contains(POLL)));
    }
}
