//! Puts the contract's values into the text of the fast paths, where they stand as `{{name}}`.

use rootle_contract::header::{self, Kind};
use rootle_contract::{STOP_FLAG_SYMBOL, WORD, bare, barrier, heap_bounds, run, tlab};

pub fn fill_in(text: &str) -> String {
    let mut pieces = text.split("{{");
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_once("}}").expect("the braces are closed");
        filled += &symbol(name).map_or_else(|| number(name).to_string(), str::to_owned);
        filled += rest;
    }
    filled
}

fn symbol(name: &str) -> Option<&'static str> {
    Some(match name {
        "stop_flag" => STOP_FLAG_SYMBOL,
        "tlab" => tlab::SYMBOL,
        "barrier" => barrier::SYMBOL,
        "bounds" => heap_bounds::SYMBOL,
        "remember_range" => heap_bounds::REMEMBER_RANGE_SYMBOL,
        "note_end" => bare::NOTE_END_SYMBOL,
        _ => return None,
    })
}

fn number(name: &str) -> i64 {
    let in_detail = |shift: u32| (header::DETAIL.shift + shift).into();
    match name {
        "tlab.cursor" => tlab::CURSOR_OFFSET as i64,
        "tlab.limit" => tlab::LIMIT_OFFSET as i64,
        "tlab.blocked" => tlab::BLOCKED_OFFSET as i64,
        "tlab.gap" => tlab::GAP_OFFSET as i64,
        "tlab.size" => tlab::buffer_offset(bare::Class(bare::Class::END as u8)) as i64,
        "bare.max_bytes" => (bare::MAX_WORDS * WORD) as i64,
        "tlab.zeroed_bytes" => tlab::ZEROED_BYTES as i64,
        "header.bitmap_kind" => header::encode(Kind::Bitmap, 0, 0) as i64,
        "header.array_kind" => header::encode(Kind::Array, 0, 0) as i64,
        "header.words_shift" => header::WORDS.shift.into(),
        "header.bitmap_shift" => in_detail(0),
        "header.bitmap_max" => header::DETAIL.max() as i64,
        "header.prefix_words_shift" => in_detail(header::ARRAY_PREFIX_WORDS.shift),
        "header.prefix_refs_shift" => in_detail(header::ARRAY_PREFIX_REFS.shift),
        "header.max_prefix_words" => header::MAX_ARRAY_PREFIX_WORDS as i64,
        "header.max_payload_words" => header::MAX_SMALL_WORDS as i64 - 1,
        "header.max_payload_bytes" => header::MAX_SMALL_PAYLOAD_BYTES as i64,
        "barrier.size" => barrier::SIZE as i64,
        "barrier.lines" => barrier::LINES_OFFSET as i64,
        "barrier.mask" => barrier::MASK_OFFSET as i64,
        "barrier.blocks" => barrier::BLOCKS_OFFSET as i64,
        "barrier.line_shift" => barrier::LINE_SHIFT.into(),
        "barrier.line_to_block_shift" => barrier::LINE_TO_BLOCK_SHIFT.into(),
        "barrier.threshold_line" => barrier::THRESHOLD_LINE as i64,
        "barrier.old" => barrier::LineState::Old as i64,
        "barrier.dirty" => barrier::LineState::Dirty as i64,
        "barrier.block_dirty" => barrier::BLOCK_DIRTY.into(),
        "bounds.size" => heap_bounds::SIZE as i64,
        "bounds.start" => heap_bounds::START_OFFSET as i64,
        "bounds.bytes" => heap_bounds::BYTES_OFFSET as i64,
        "bounds.top_first" => heap_bounds::TOP_FIRST_OFFSET as i64,
        "bounds.top_span" => heap_bounds::TOP_SPAN_OFFSET as i64,
        "pin_list_magic" => run::PIN_LIST_MAGIC as i64,
        _ => unreachable!("the contract has no value called {name}"),
    }
}
