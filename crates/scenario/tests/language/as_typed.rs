//! Files as people type and save them.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use quotasim_scenario::{Document, MemoryFiles, Unit, units};

use crate::{GAME, SAVE, compile, game, refusal, try_compile};

#[test]
fn letter_case_digit_groups_and_spaced_units_change_nothing() {
    let typed = "Platform: ROBLOX\nDuration: 10 Minutes\nUsers: {Concurrent: 1,000}\nservers: {capacity: 10}\n\
                 workloads:\n  save: {Per: User, every: 30 seconds, call: setasync, size: 20 kb}\n";
    assert_eq!(compile(typed, &[]).model, game(&["users.concurrent=1000", "workloads.save.size=20480"]).model);
}

#[test]
fn encodings_line_ends_and_no_break_spaces_change_nothing() {
    let text = format!("\u{feff}{GAME}{SAVE}").replace('\n', "\r\n").replace(' ', "\u{a0}");
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        let document = Document::read("game.yaml".as_ref(), MemoryFiles::single("game.yaml", bytes));
        assert_eq!(document.unwrap().compile(&[]).unwrap().model, game(&[]).model);
    }
}

#[test]
fn names_that_yaml_takes_for_numbers_or_booleans_stay_text() {
    let text =
        format!("name: 1.10\n{GAME}workloads:\n  no: &save {{per: user, every: 30s, call: SetAsync}}\n  007: *save\n");
    let scenario = compile(&text, &[]);
    assert_eq!(scenario.name, "1.10");
    assert_eq!(scenario.model.workloads.iter().map(|workload| &workload.name).collect::<Vec<_>>(), ["no", "007"]);
}

#[test]
fn what_could_mean_two_things_is_refused_with_the_readings() {
    for (flag, reading) in [
        ("users.concurrent=1.000", "`1000` or `1`"),
        ("workloads.save.every=1,5s", "1.5s"),
        ("workloads.save.every=1M", "1min"),
        ("workloads.save.every=1.500ms", "`1500ms` or `1.5ms`"),
        ("workloads.save.chance=0.2", "`0.2%` or `20%`"),
        ("users.concurrent=50k", "50000"),
        ("sweep={users.concurrent: [1,000, 2,000]}", "one value or two"),
    ] {
        let message = refusal(&format!("{GAME}{SAVE}"), &[flag]);
        assert!(message.contains(reading), "{message}");
    }
}

#[test]
fn units_have_their_values() {
    for (text, unit, value) in [
        ("1h 30m", Unit::Seconds, 5400.0),
        ("1.5h", Unit::Seconds, 5400.0),
        ("1.2KB", Unit::Bytes, 1229.0),
        ("1,00,000", Unit::Count, 1e5),
        ("1/4s", Unit::PerSecond, 0.25),
        ("30 per minute", Unit::PerSecond, 0.5),
        ("0.7%", Unit::Share, 0.007),
    ] {
        assert_eq!(units::parse(text, unit), Ok(value), "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_formatted_value_parses_back(thousandths in 0u32..2_000_000) {
        let number = f64::from(thousandths) / 1000.0;
        for unit in [Unit::Seconds, Unit::Bytes, Unit::Count, Unit::PerSecond, Unit::Share, Unit::Number] {
            let number = if unit.is_whole() { thousandths.into() } else { number };
            let parsed = units::parse(&units::format(number, unit), unit).unwrap();
            prop_assert!((parsed - number).abs() <= number * 1e-9, "{number} as {unit:?} came back as {parsed}");
        }
    }

    #[test]
    fn a_damaged_file_compiles_or_is_refused_with_a_reason(at in 0usize..120, cut in 0usize..6, junk in "[-{}\\[\\]:,&*$.%/ \n0-9eé저]{0,4}") {
        let mut text = format!("{GAME}{SAVE}");
        text.replace_range(at..at + cut, &junk);
        if let Err(errors) = try_compile(&text, &[]) {
            prop_assert!(errors.to_string().starts_with("error: "), "{text}");
        }
    }
}

#[test]
fn what_could_not_be_written_out_and_read_again_is_refused() {
    use quotasim_scenario::units::{Unit, format, parse};
    for (unit, largest, beyond) in [
        (Unit::Bytes, "900000TB", "1111111111111111111111111111112GB"),
        (Unit::Count, "1e18", "18446744073709551615"),
        (Unit::PerSecond, "1000/ns", "1001/ns"),
    ] {
        let number = parse(largest, unit).unwrap();
        assert!((parse(&format(number, unit), unit).unwrap() / number - 1.0).abs() < 1e-9, "{largest}");
        assert!(parse(beyond, unit).unwrap_err().message().contains("is too"), "{beyond}");
    }
}
