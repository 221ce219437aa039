// SPDX-License-Identifier: GPL-2.0
// Iterators, maps, formatting and sorting, for as many rounds as the argument says.
use std::collections::{BTreeMap, HashMap};

fn round(seed: u64) -> usize {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for i in 0..50_000u64 {
        let word = format!("w{:x}", (i + seed).wrapping_mul(0x9e37_79b9) % 20_011);
        *counts.entry(word).or_default() += 1;
    }
    let mut words: Vec<_> = counts.into_iter().collect();
    words.sort();
    words.into_iter().collect::<BTreeMap<_, _>>().len()
}

fn main() {
    let rounds: u64 = std::env::args().nth(1).unwrap().parse().unwrap();
    println!("{}", (0..rounds).map(round).sum::<usize>());
}
