//! Holds `rootle dump` to `llvm-readobj --stackmap` and `llvm-dwarfdump --eh-frame`.

use crate::Scratch;
use serde_json::Value;
use std::collections::BTreeMap;

const X86_64_REGISTERS: [&str; 8] = ["rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp"];

/// A stack map record, in the notation of `rootle dump`.
#[derive(Debug, PartialEq)]
struct Record {
    stack_size: Option<u64>,
    id: u64,
    offset: u64,
    locations: Vec<String>,
    live_outs: Vec<String>,
}

/// An FDE's rows by their first address, each as LLVM prints it.
type Rows<'a> = BTreeMap<u64, &'a str>;

impl Scratch {
    /// Checks every safepoint of a linked file against LLVM's tools, and returns how many it has.
    pub fn dump_agrees_with_llvm(&self, file: &str) -> usize {
        let dump = self.command("rootle dump --json").argument(file).succeeds();
        let dump: Value = serde_json::from_str(&dump.stdout).expect("the dump is JSON");
        let safepoints = dump["safepoints"].as_array().expect("it lists safepoints");
        let records = self.records_by_llvm(file, dump["summary"]["architecture"] == "aarch64");
        let frames = self.command("llvm-dwarfdump-19 --eh-frame").argument(file).succeeds().stdout;
        let functions = read_fdes(&frames);
        assert_eq!(safepoints.len(), records.len(), "the number of records in {file}");
        for (safepoint, (address, record)) in safepoints.iter().zip(records) {
            assert_eq!(record_in_dump(safepoint), record, "{safepoint}");
            let start = number(&safepoint["function_address"]);
            // It is 0 in the file if the loader is to fill it in.
            assert!(address == start || address == 0, "LLVM says {address:#x}: {safepoint}");
            let inside =
                number(&safepoint["address"]) - u64::from(safepoint["kind"] == "statepoint");
            let row = functions.get(&start).and_then(|rows| rows.range(..=inside).next_back());
            assert_eq!(rules_in_dump(safepoint), row.map(|(_, row)| read_row(row)), "{safepoint}");
        }
        safepoints.len()
    }

    /// Each record with its function's address. `llvm-readobj` reads only the first map of a
    /// section that has LLVM's own name, so each map is cut out for it.
    fn records_by_llvm(&self, file: &str, is_aarch64: bool) -> Vec<(u64, Record)> {
        let sections = "-O binary -j llvm_stackmaps -j .llvm_stackmaps";
        self.command(&format!("llvm-objcopy-19 {sections} '{file}' maps")).succeeds();
        let (maps, mut start, mut records) = (self.read("maps"), 0, Vec::new());
        while let Some(padding) = maps[start..].iter().position(|&byte| byte != 0) {
            start += padding;
            self.write("map", &maps[start..]);
            let wrap = "-I binary -O elf64-x86-64 --rename-section .data=.llvm_stackmaps map map.o";
            let script = format!("llvm-objcopy-19 {wrap}; llvm-readobj-19 --stackmap map.o");
            start += read_map(&self.shell(&script).succeeds().stdout, is_aarch64, &mut records);
        }
        records
    }
}

fn number(value: &Value) -> u64 {
    value.as_u64().expect("a number")
}

fn text(value: &Value) -> String {
    value.as_str().expect("a string").to_owned()
}

fn record_in_dump(safepoint: &Value) -> Record {
    let list = |key: &str| safepoint[key].as_array().expect("a list").iter().map(text).collect();
    Record {
        stack_size: safepoint["stack_size"].as_u64(),
        id: number(&safepoint["id"]),
        offset: number(&safepoint["offset"]),
        locations: list("locations"),
        live_outs: list("live_outs"),
    }
}

fn rules_in_dump(safepoint: &Value) -> Option<BTreeMap<String, String>> {
    let cfa = safepoint["cfa"].as_str()?.trim_end_matches("+0").to_owned();
    let saved = safepoint["saved_registers"]
        .as_object()?
        .iter()
        .map(|(name, rule)| (name.clone(), text(rule)));
    Some(
        saved
            .chain([("cfa".into(), cfa), ("ra".into(), text(&safepoint["return_address"]))])
            .collect(),
    )
}

/// Adds the records that `llvm-readobj` printed, and returns the size of their map.
fn read_map(printed: &str, is_aarch64: bool, records: &mut Vec<(u64, Record)>) -> usize {
    let (mut functions, mut bytes) = (std::collections::VecDeque::new(), 16);
    for line in printed.lines().map(str::trim) {
        let words = line.split(|it: char| !it.is_ascii_digit() && it != '-');
        let numbers: Vec<i128> = words.filter_map(|word| word.parse().ok()).collect();
        let last = records.last_mut().map(|(_, record)| record);
        if line.starts_with("Function address") {
            let stack_size = Some(numbers[1] as u64).filter(|&size| size != u64::MAX);
            functions
                .extend(std::iter::repeat_n((numbers[0] as u64, stack_size), numbers[2] as usize));
            bytes += 24;
        } else if line.starts_with("Num Constants") {
            bytes += 8 * numbers[0] as usize;
        } else if line.starts_with("Record ID") {
            let (address, stack_size) = functions.pop_front().expect("a function has the record");
            let (id, offset) = (numbers[0] as u64, numbers[1] as u64);
            records.push((
                address,
                Record { stack_size, id, offset, locations: vec![], live_outs: vec![] },
            ));
        } else if line.contains("size:") {
            last.expect("a record").locations.push(read_location(line, &numbers[1..], is_aarch64));
        } else if line.contains("live-outs") {
            let record = last.expect("a record");
            let registers =
                line.split("R#").skip(1).filter_map(|it| it.split(' ').next()?.parse().ok());
            record.live_outs = registers.map(|number| register(number, is_aarch64)).collect();
            bytes += (16 + 12 * record.locations.len()).next_multiple_of(8);
            bytes += (4 + 4 * record.live_outs.len()).next_multiple_of(8);
        }
    }
    bytes
}

fn read_location(line: &str, numbers: &[i128], is_aarch64: bool) -> String {
    let name = || register(numbers[0], is_aarch64);
    let size = numbers
        .last()
        .filter(|&&size| size != 8)
        .map(|size| format!(":{size}"))
        .unwrap_or_default();
    match line.split(' ').nth(1).expect("a kind of location") {
        "Register" => name() + &size,
        "Direct" => format!("{}{:+}", name(), numbers[1]),
        "Indirect" => format!("[{}{:+}]{size}", name(), numbers[1]),
        "Constant" => (numbers[0] as i32).to_string(),
        "ConstantIndex" => (numbers[1] as i64).to_string(),
        other => panic!("llvm-readobj printed the location `{other}`"),
    }
}

/// The psABIs' DWARF numbers.
fn register(number: i128, is_aarch64: bool) -> String {
    match (is_aarch64, number) {
        (true, 31) => "sp".into(),
        (true, 64..) => format!("v{}", number - 64),
        (true, _) => format!("x{number}"),
        (false, ..8) => X86_64_REGISTERS[number as usize].into(),
        (false, 17..) => format!("xmm{}", number - 17),
        (false, _) => format!("r{number}"),
    }
}

/// By each function's address.
fn read_fdes(printed: &str) -> BTreeMap<u64, Rows<'_>> {
    let (mut functions, mut start) = (BTreeMap::<u64, Rows>::new(), 0);
    let hexadecimal =
        |text: &str| u64::from_str_radix(text.trim().trim_start_matches("0x"), 16).ok();
    for line in printed.lines() {
        if let Some((_, range)) = line.split_once(" pc=") {
            start = range.split('.').next().and_then(hexadecimal).expect("an address");
        } else if let Some((address, row)) =
            line.split_once(": ").filter(|it| it.1.starts_with("CFA="))
        {
            functions
                .entry(start)
                .or_default()
                .insert(hexadecimal(address).expect("an address"), row);
        }
    }
    functions
}

/// Reads `CFA=RSP+16: RBX=[CFA-16], RIP=[CFA-8]`. LLVM names AArch64's registers by their low parts.
fn read_row(row: &str) -> BTreeMap<String, String> {
    let row = row.to_lowercase().replace("wsp", "sp").replace('w', "x").replace(" b", " v");
    let rules = row.split([':', ',']).filter_map(|rule| rule.trim().split_once('='));
    // The first is the state of return-address signing.
    let rules = rules.filter(|&(name, rule)| name != "reg34" && rule != "same");
    let renamed = |name| if name == "rip" || name == "x30" { "ra" } else { name };
    rules.map(|(name, rule)| (renamed(name).to_owned(), rule.to_owned())).collect()
}
