//! Tagged references and immediates.

use super::builder::{Builder, compute};
use super::features::{Feature, Features};
use super::types::{I64, Type};
use fastrand::Rng;

/// The fields of `rootle_tagging` that a program sets. Both are zero without tags.
#[derive(Clone, Copy)]
pub struct Tagging {
    pub address_mask: i64,
    /// The one bit that marks an immediate.
    pub test_mask: i64,
}

impl Tagging {
    pub fn random(random: &mut Rng, features: &Features) -> Self {
        match features.has(Feature::Tags) {
            false => Self { address_mask: 0, test_mask: 0 },
            true if random.bool() => Self { address_mask: !7, test_mask: 1 },
            true => Self { address_mask: 0x00FF_FFFF_FFFF_FFF8, test_mask: 1 << 61 },
        }
    }

    /// The bits that a reference may carry.
    fn tag_bits(self) -> i64 {
        !self.address_mask & !self.test_mask
    }
}

impl Builder<'_> {
    pub fn tagged(&mut self, depth: u32) -> String {
        let Tagging { test_mask, .. } = self.tagging;
        if self.one_in(4) {
            let number = self.value(&I64, depth);
            let shifted = compute!(self, "shl i64 {number}, 3");
            let bits = compute!(self, "or i64 {shifted}, {test_mask}");
            return self.integer_to_reference(&bits, false);
        }
        let node = self.value(&Type::Node, depth);
        let mut tag = (self.random.i64(..) & self.tagging.tag_bits()).to_string();
        if self.one_in(2) {
            tag = self.opaque("i64", tag);
        }
        if self.one_in(2) {
            return compute!(self, "getelementptr i8, ref {node}, i64 {tag}");
        }
        let address = compute!(self, "ptrtoint ref {node} to i64");
        let bits = compute!(self, "or i64 {address}, {tag}");
        self.integer_to_reference(&bits, false)
    }

    pub fn tag(&mut self, depth: u32) -> String {
        let tagged = self.value(&Type::Tagged, depth);
        self.mask_address(&tagged)
    }

    /// Clears the address, and perhaps some of the tag.
    pub fn mask_address(&mut self, tagged: &str) -> String {
        let kept = if self.one_in(2) { -1 } else { self.random.i64(..) };
        self.mask(tagged, !self.tagging.address_mask & kept)
    }

    /// An integer that depends on a `Tag`.
    pub fn read_tag(&mut self, tag: &str) -> String {
        if self.one_in(2) {
            let instruction = self.pick(&["ptrtoint", "ptrtoaddr"]);
            return compute!(self, "{instruction} ref {tag} to i64");
        }
        let other = self.pick(&["null", "getelementptr (i8, ref null, i64 2)"]);
        let is_same = compute!(self, "icmp eq ref {tag}, {other}");
        compute!(self, "zext i1 {is_same} to i64")
    }

    /// All the bits of an immediate, or 0 for a reference.
    pub fn immediate_bits(&mut self, tagged: &str) -> String {
        let is_immediate = self.is_immediate(tagged);
        let bits = compute!(self, "ptrtoint ref {tagged} to i64");
        compute!(self, "select i1 {is_immediate}, i64 {bits}, i64 0")
    }

    /// The node, or null for an immediate.
    pub fn untag(&mut self, tagged: &str) -> String {
        let is_immediate = self.is_immediate(tagged);
        let node = if self.one_in(3) {
            let bits = compute!(self, "ptrtoint ref {tagged} to i64");
            let tag = compute!(self, "and i64 {bits}, {}", !self.tagging.address_mask);
            let back = compute!(self, "sub i64 0, {tag}");
            compute!(self, "getelementptr i8, ref {tagged}, i64 {back}")
        } else {
            self.mask(tagged, self.tagging.address_mask)
        };
        compute!(self, "select i1 {is_immediate}, ref null, ref {node}")
    }

    fn is_immediate(&mut self, tagged: &str) -> String {
        let flag = self.mask(tagged, self.tagging.test_mask);
        compute!(self, "icmp ne ref {flag}, null")
    }

    fn mask(&mut self, tagged: &str, mask: i64) -> String {
        let mask = if self.one_in(6) { self.opaque("i64", mask) } else { mask.to_string() };
        if self.random.u8(..4) > 0 {
            return compute!(self, "call ref @llvm.ptrmask.p1.i64(ref {tagged}, i64 {mask})");
        }
        let bits = compute!(self, "ptrtoint ref {tagged} to i64");
        let bits = compute!(self, "and i64 {bits}, {mask}");
        self.integer_to_reference(&bits, false)
    }
}
