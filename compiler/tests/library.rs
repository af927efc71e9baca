//! The compiler as another program uses it.

use std::thread;

use rootle_compiler::{Compiler, Error, Llvm, Options, Product, Source};

fn compile(ir: &str, level: char) -> Result<Vec<u8>, Error> {
    let compiler = Compiler::new(&Llvm::find(None)?, Options { level, ..Options::default() })?;
    let source = Source { ir: ir.as_bytes(), name: "input.ll", product: Product::Object };
    Ok(compiler.compile(source)?.bytes)
}

const SOUND: &str = "declare void @work()
define ptr addrspace(1) @keep(ptr addrspace(1) %object) {
  call void @work()
  ret ptr addrspace(1) %object
}";

#[test]
fn threads_compile_at_once_each_with_its_own_options() {
    let levels = ['0', '2', '0', '2'];
    let together = levels.map(|level| {
        thread::spawn(move || (0..5).map(|_| compile(SOUND, level).unwrap()).collect::<Vec<_>>())
    });
    let together = together.map(|thread| thread.join().unwrap());
    assert_ne!(together[0], together[1]);
    for (level, objects) in levels.into_iter().zip(together) {
        assert_eq!(objects, vec![compile(SOUND, level).unwrap(); 5]);
    }
}

#[test]
fn every_failure_is_a_value_and_leaves_the_compiler_usable() {
    let message = |ir| compile(ir, '2').unwrap_err().to_string();
    assert!(message("define").starts_with("input.ll is not valid LLVM IR"));
    let fatal = "declare i32 @llvm.amdgcn.s.getreg(i32)
define i32 @alien() {
  %id = call i32 @llvm.amdgcn.s.getreg(i32 1)
  ret i32 %id
}";
    assert!(message(fatal).starts_with("input.ll: in function `alien`: LLVM cannot compile it"));
    let mistake = "define ptr @leak(ptr addrspace(1) %object) {
  %plain = addrspacecast ptr addrspace(1) %object to ptr
  ret ptr %plain
}";
    assert!(matches!(compile(mistake, '2'), Err(Error::Refused(it)) if it.function == "leak"));
    assert!(compile(SOUND, '2').is_ok());
}
