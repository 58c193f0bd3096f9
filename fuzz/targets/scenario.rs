//! Whole scenario files.
#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use quotasim_fuzz::{accepted, document, run, text};

const MOST_POINTS: usize = 16;
const EXTREMES: [&str; 16] = [
    "0",
    "1",
    "4294967296",
    "999999999",
    "90000000",
    "1e-9",
    "0s",
    "1ns",
    "36000d",
    "0%",
    "100%",
    "1GB",
    "unlimited",
    "forever",
    "[]",
    "{}",
];

fuzz_target!(|input: &[u8]| {
    if let Some(document) = text(input).and_then(document) {
        // Every point of a large sweep would take too long.
        let points = accepted(document.sweep()).map_or(0, |axes| axes.iter().map(|axis| axis.values.len()).product());
        if points <= MOST_POINTS {
            accepted(quotasim_planner::validate(&document));
        }
        run(&document, &[]);
    }
});

// Most changes of bytes only break the YAML, so every other one puts an extreme, or another word, in a value's place.
fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    let (seed, mut text) = (seed as usize, String::from_utf8_lossy(&data[..size]).into_owned());
    let values: Vec<usize> = text.match_indices(": ").map(|(at, _)| at + 2).collect();
    let words = text.split(|letter| " \n,:{}[]".contains(letter)).filter(|word| !word.is_empty());
    let words: Vec<&str> = if seed & 2 == 0 { EXTREMES.into() } else { words.collect() };
    if seed & 1 == 0 || values.is_empty() || words.is_empty() {
        return fuzzer_mutate(data, size, most);
    }
    let (start, word) = (values[(seed >> 2) % values.len()], words[(seed >> 16) % words.len()].to_owned());
    let end = text[start..].find([',', '}', '\n']).map_or(text.len(), |length| start + length);
    text.replace_range(start..end, &word);
    let size = text.len().min(most);
    data[..size].copy_from_slice(&text.as_bytes()[..size]);
    size
});
