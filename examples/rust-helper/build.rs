fn main() {
    rootle_gc::build::Build::new().file("src/program.c").flag("-g").compile("program");
}
