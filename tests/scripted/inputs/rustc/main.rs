//! Rust calls managed code, which calls Rust, which calls managed code, which collects.

unsafe extern "C" {
    safe fn managed_main() -> i64;
}

#[unsafe(no_mangle)]
extern "C" fn through_rust(callback: extern "C" fn(i64) -> i64, n: i64) -> i64 {
    let sums: Vec<i64> = (1..=n).map(|length| callback(length)).collect();
    sums.iter().sum()
}

fn main() {
    println!("{}", managed_main());
}
