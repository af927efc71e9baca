//! Those of clang's flags whose effect does not travel in the IR.
//!
//! Only clang's frontend runs. So a flag for its passes, its code generator, its assembler or its
//! link is carried out here, or refused. The few that only tune the code are let through, with no
//! effect, and the manual lists them.

use anyhow::{Result, bail};
use rootle_compiler::{CodeModel, Target};

use super::arguments::{Item, Request, Stage};
use super::input::Kind;
use super::remarks;

/// Why, and the flags. One that ends in `*` stands for all that begin so.
const REFUSED: [(&str, &str); 9] = [
    (
        "stack maps must describe its frames",
        "-fsanitize=* -fsplit-stack -fsplit-machine-functions -fbasic-block-sections=* -moutline \
         -fglobal-isel -fexperimental-isel -fsjlj-exceptions -fseh-exceptions -fwasm-exceptions",
    ),
    (
        "it gets no instrumentation. To profile it, use perf with -fno-omit-frame-pointer",
        "-p -pg --profile --coverage -coverage -ftest-coverage -fcoverage-mapping -fcoverage-mcdc \
         -fprofile-arcs -fprofile-generate* -fprofile-instr-generate* -fcs-profile-generate* \
         -fcreate-profile -fmemory-profile* -forder-file-instrumentation -fpseudo-probe-for-profiling \
         -fxray-instrument -fsanitize-coverage=* -fexperimental-sanitize-metadata=* -fjmc \
         -finstrument-functions* -finstrument-function-entry-bare",
    ),
    (
        "its optimiser takes no profile, plug-in or vector library",
        "-fprofile-use* -fprofile-instr-use* -fprofile-sample-use* -fauto-profile* -fpass-plugin=* \
         -fveclib=* -fcodegen-data-*",
    ),
    ("OpenMP's threads are not attached to the heap", "-fopenmp -fopenmp=* -fopenacc -fsycl"),
    ("its debug information stays in its object", "-gsplit-dwarf -gsplit-dwarf=*"),
    (
        "its compiler writes no such file, section or report",
        "-save-temps* --save-temps* -save-stats* -fstack-usage -fstack-size-section -ftime-trace \
         -ftime-trace=* -ftime-report* -fsave-optimization-record* -foptimization-record-* \
         -fembed-bitcode* -fbasic-block-address-map -fexperimental-call-graph-section -fmodule-output*",
    ),
    (
        "it follows the usual 64-bit ABI of Linux",
        "-m16 -m32 -mx32 -mbig-endian -mabi=ilp32 -femulated-tls -fno-use-init-array -mtls-size=* \
         -fno-zero-initialized-in-bss -mthread-model",
    ),
    (
        "it needs IR from clang. Run clang itself for this",
        "-### -fdriver-only --analyze --precompile -emit-ast -emit-cir -emit-interface-stubs \
         -extract-api -rewrite-objc --emit-static-lib",
    ),
    ("LLVM assembles it, with its default options", "-fno-integrated-as -no-integrated-as"),
];

/// These choose libraries and tools for the link, which the system's `cc` runs.
const REFUSED_IN_LINK: &str = "-stdlib=libc++ --stdlib=libc++ -rtlib=compiler-rt --rtlib=compiler-rt \
    -unwindlib=libunwind --unwindlib=libunwind --ld-path=* --gcc-toolchain=* --gcc-install-dir=* -nostdlib++";

/// Each with the option that clang gives LLVM for it. A value follows where one ends in `=`.
const LLVM_OPTIONS: [(&str, &str); 8] = [
    ("-fenable-matrix", "-enable-matrix"),
    ("-fdebug-types-section", "-generate-type-units"),
    ("-gdwarf-aranges", "-generate-arange-section"),
    ("-masm=", "-x86-asm-syntax="),
    ("-mbranches-within-32B-boundaries", "-x86-branches-within-32B-boundaries"),
    ("-malign-branch=", "-x86-align-branch="),
    ("-malign-branch-boundary=", "-x86-align-branch-boundary="),
    ("-mpad-max-prefix-size=", "-x86-pad-max-prefix-size="),
];

/// What the assembler may be told about managed code: these say what it does anyway.
const ASSEMBLER_DEFAULTS: [&str; 2] = ["--noexecstack", "-mrelax-relocations=yes"];

/// Carries out or refuses `flags`, which are the request's flags for clang without their values.
/// `-Xassembler X` is among them as `-Wa,X`.
pub fn carry_out(request: &mut Request, flags: &[String]) -> Result<()> {
    let last = |names: &str| flags.iter().rfind(|flag| is_among(flag, names)).map(String::as_str);
    if last("-E -M -MM -fsyntax-only").is_some() {
        request.stage = Stage::Preprocess;
    }
    if request.stage == Stage::Preprocess {
        return Ok(());
    }
    // clang itself assembles the other inputs.
    let has_managed_code =
        request.inputs().any(|input| matches!(input.kind, Kind::Ir | Kind::C | Kind::Cxx));
    for (index, flag) in flags.iter().enumerate() {
        if !flags[index..].iter().any(|later| cancels(later, flag)) {
            refuse_if_lost(flag, request.stage, has_managed_code)?;
            request.options.llvm_options.extend(llvm_option(flag));
        }
    }

    let is_on =
        |on: &str, off: &str| last(&format!("{on} {off}")).is_some_and(|flag| is_among(flag, on));
    let value = |names: &str| last(names).and_then(|flag| Some(flag.split_once('=')?.1));
    let options = &mut request.options;
    options.remarks = remarks::topics(flags)?;
    options.frame_pointers = is_on("-fno-omit-frame-pointer", "-fomit-frame-pointer");
    options.function_sections = is_on("-ffunction-sections", "-fno-function-sections");
    options.data_sections = is_on("-fdata-sections", "-fno-data-sections");
    if is_on("-fno-vectorize -fno-tree-vectorize", "-fvectorize -ftree-vectorize") {
        options.llvm_options.push("-vectorize-loops=false".into());
    }
    if is_on("-fno-slp-vectorize -fno-tree-slp-vectorize", "-fslp-vectorize -ftree-slp-vectorize") {
        options.llvm_options.push("-vectorize-slp=false".into());
    }
    options.branch_protection = value("-mbranch-protection=*").unwrap_or_default().to_owned();
    if has_managed_code {
        options.code_model = code_model(value("-mcmodel=*"), options.target)?;
    }
    // On AArch64, -march names a set of instructions and not a processor.
    let is_cpu = |flag: &&String| is_among(flag, "-march=* -mcpu=*") && !flag.contains("=armv");
    options.cpu = flags
        .iter()
        .rfind(is_cpu)
        .and_then(|flag| flag.split(['=', '+']).nth(1))
        .unwrap_or_default()
        .to_owned();

    request.debug_compression =
        last("-gz -gz=*").map(|flag| flag.strip_prefix("-gz=").unwrap_or("zlib").to_owned());
    if let Some(format) = &request.debug_compression {
        request
            .items
            .push(Item::LinkerFlag(format!("-Wl,--compress-debug-sections={format}").into()));
    }
    // The link adds code that has the processor flush denormals to zero, but never to a library.
    let is_fast = is_on(
        "-ffast-math -funsafe-math-optimizations -ffp-model=fast",
        "-fno-fast-math -fno-unsafe-math-optimizations -ffp-model=*",
    );
    let flushes = last("-mdaz-ftz -mno-daz-ftz")
        .map_or(is_fast && !request.is_shared, |flag| flag == "-mdaz-ftz");
    if flushes && request.stage == Stage::Link {
        request.items.push(Item::LinkerFlag("-ffast-math".into()));
    }
    Ok(())
}

fn refuse_if_lost(flag: &str, stage: Stage, has_managed_code: bool) -> Result<()> {
    if stage == Stage::Link && is_among(flag, REFUSED_IN_LINK) {
        bail!(
            "`{flag}` cannot be used in a link, which the system's cc runs with its own libraries: \
             link without it, or link with clang and `rootle flags --libs`"
        );
    }
    if !has_managed_code && !needs_library(flag) {
        return Ok(());
    }
    let mut for_assembler = flag.strip_prefix("-Wa,").into_iter().flat_map(|list| list.split(','));
    let reason = match for_assembler.any(|option| !ASSEMBLER_DEFAULTS.contains(&option)) {
        true => REFUSED.last(),
        false => {
            REFUSED.iter().find(|(_, flags)| is_among(flag, flags) && !flag.ends_with("=none"))
        }
    };
    match reason {
        Some((reason, _)) => {
            bail!("`{flag}` cannot be used with managed code: {reason}. Build without it")
        }
        None => Ok(()),
    }
}

/// Whether the flag would have clang add a library to the link.
fn needs_library(flag: &str) -> bool {
    is_among(
        flag,
        "-fsanitize=* -p -pg --coverage -coverage -fprofile-arcs -fprofile-generate* \
         -fprofile-instr-generate* -fcs-profile-generate* -fmemory-profile* -fxray-instrument -fopenmp*",
    )
}

fn code_model(name: Option<&str>, target: Target) -> Result<CodeModel> {
    match name {
        None | Some("small") => Ok(CodeModel::Small),
        Some("medium") if target.gnu_triple().starts_with("x86_64") => Ok(CodeModel::Medium),
        Some(name) => bail!(
            "`-mcmodel={name}` cannot be used with managed code, whose calls must reach the runtime \
             directly: use -mcmodel=small, or on x86-64 -mcmodel=medium"
        ),
    }
}

fn llvm_option(flag: &str) -> Option<String> {
    LLVM_OPTIONS.iter().find_map(|(name, option)| {
        let value =
            flag.strip_prefix(name).filter(|value| value.is_empty() || name.ends_with('='))?;
        Some(format!("{option}{}", value.replace(',', "+")))
    })
}

/// Whether `later` turns `flag` off, as `-fno-openmp` does `-fopenmp=libomp`, or gives it a new value.
fn cancels(later: &str, flag: &str) -> bool {
    let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
    let negation = name.split_at_checked(2).map(|(family, rest)| format!("{family}no-{rest}"));
    let undoes = negation.is_some_and(|negation| {
        [negation.clone(), format!("{negation}=all"), format!("{negation}={value}")]
            .iter()
            .any(|it| it == later)
    });
    // Each -fsanitize= adds to the list.
    let replaces = !value.is_empty() && !name.starts_with("-fsanitize") && !name.starts_with("-W");
    undoes || (replaces && later != flag && later.starts_with(&format!("{name}=")))
}

fn is_among(flag: &str, patterns: &str) -> bool {
    patterns.split(' ').any(|pattern| {
        pattern.strip_suffix('*').map_or(flag == pattern, |prefix| flag.starts_with(prefix))
    })
}
