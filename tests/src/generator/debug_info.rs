//! Gives a module what `-g` would: a line for each instruction, and a variable for each local.

const MODULE: &str = r#"
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "generated", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !DISubroutineType(types: !{})
!4 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)
!5 = !DIBasicType(tag: DW_TAG_unspecified_type, name: "any")
"#;

/// `text` is the generator's shorthand, with one instruction on each indented line.
pub fn add(text: &str) -> String {
    let (mut code, mut metadata, mut scope) = (String::new(), MODULE.to_owned(), 5);
    let mut variables = String::new();
    for (number, line) in (1..).zip(text.lines()) {
        let location = format!("!DILocation(line: {number}, scope: !{scope})");
        if let Some(heading) = line.strip_suffix(" {").filter(|line| line.starts_with("define")) {
            scope += 1;
            metadata += &format!(
                "!{scope} = distinct !DISubprogram(name: \"f{scope}\", file: !1, line: {number}, \
                 type: !3, spFlags: DISPFlagDefinition, unit: !0)\n"
            );
            code += &format!("{heading} !dbg !{scope} {{\n");
        } else if !line.starts_with("  ") || line.starts_with("  ;") {
            code += &format!("{line}\n");
        } else if let Some((name, kind)) = local(line) {
            let kind = if kind == "ref" { 4 } else { 5 };
            variables += &format!(
                "    #dbg_declare(ptr %{name}, !DILocalVariable(name: \"{name}\", scope: !{scope}, \
                 type: !{kind}), !DIExpression(), {location})\n"
            );
            code += &format!("{line}\n");
        } else {
            code += &format!("{}{line}, !dbg {location}\n", std::mem::take(&mut variables));
        }
    }
    code + &metadata
}

/// The name and the operands of an alloca in the entry block and the usual address space.
fn local(line: &str) -> Option<(&str, &str)> {
    let (name, operands) = line.strip_prefix("  %")?.split_once(" = alloca ")?;
    (name.starts_with("local") && !operands.contains("addrspace")).then_some((name, operands))
}
