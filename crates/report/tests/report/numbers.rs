//! Numbers as people read them.

use quotasim_report::Unit::{Bytes, Clock, Count, PerSecond, Seconds, Share};

#[test]
fn numbers_carry_their_units() {
    for (unit, value, shown) in [
        (Count, 1_234_567.0, "1,234,567"),
        (Count, 12.345, "12.3"),
        (Count, 999.96, "1,000"),
        (Count, -0.25, "-0.25"),
        (Count, f64::NAN, "-"),
        (Share, 0.001, "0.1%"),
        (Seconds, 0.08, "80ms"),
        (Seconds, 90.0, "1m 30s"),
        (Seconds, 3600.0 + 5.0 * 60.0 + 40.0, "1h 6m"),
        (Clock, 21.0 * 60.0 + 14.0, "21m 14s"),
        (Clock, 2.0 * 86_400.0 + 60.0, "2d 1m"),
        (Bytes, 1536.0, "1.5KB"),
        (Bytes, 4.0 * 1024.0 * 1024.0, "4MB"),
        (PerSecond, 3.0 / 60.0, "3/min"),
    ] {
        assert_eq!(unit.format(value), shown);
    }
}

#[test]
fn a_few_never_read_as_none_nor_nearly_all_as_all() {
    assert_eq!(Share.format(1e-7), "0.00001%");
    assert_eq!(Share.format(0.99999), "99.999%");
    assert_eq!(Share.format(1.0), "100%");
}
