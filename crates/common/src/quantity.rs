//! Kubernetes quantities, such as `500m` and `10Gi`.

const NANO: i128 = 1_000_000_000;
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];

/// The value in billionths, rounded up. `None` if it is negative, absurdly large or malformed.
pub fn nanos(text: &str) -> Option<i128> {
    let text = text.strip_prefix('+').unwrap_or(text);
    let end = text
        .find(|c: char| !c.is_ascii_digit() && c != '.')
        .unwrap_or(text.len());
    let (number, suffix) = text.split_at(end);
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    let place = |table: &[&str]| table.iter().position(|s| *s == suffix);
    let (digits, exponent) = match (place(&DECIMAL), place(&BINARY)) {
        (Some(step), _) => (digits, 3 * step as i64),
        (_, Some(step)) => (digits.checked_mul(1 << (10 * step))?, 9),
        _ => (
            digits,
            i64::from(suffix.strip_prefix(['e', 'E'])?.parse::<i32>().ok()?) + 9,
        ),
    };
    let exponent = exponent - fraction.len() as i64;
    let scale = 10_i128.checked_pow(exponent.unsigned_abs().try_into().ok()?)?;
    if exponent >= 0 {
        digits.checked_mul(scale)
    } else {
        Some(digits.checked_add(scale - 1)? / scale)
    }
}

/// The value in whole units, rounded up.
pub fn ceiling(text: &str) -> Option<i128> {
    Some(nanos(text)?.checked_add(NANO - 1)? / NANO)
}

/// `text` as the API server writes it back, so that the two compare equal.
pub fn canonical(text: &str) -> String {
    let has_exponent = text.trim_end_matches(['E', 'i']).contains(['e', 'E']);
    let Some(nanos) = nanos(text).filter(|_| !has_exponent) else {
        return text.to_owned();
    };
    if nanos == 0 {
        return "0".to_owned();
    }
    let is_binary = text.ends_with('i') && nanos % NANO == 0 && nanos >= 1024 * NANO;
    let (mut value, base, suffixes) = match is_binary {
        true => (nanos / NANO, 1024, &BINARY[..]),
        false => (nanos, 1000, &DECIMAL[..]),
    };
    let mut step = 0;
    while value % base == 0 && step + 1 < suffixes.len() {
        (value, step) = (value / base, step + 1);
    }
    format!("{value}{}", suffixes[step])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_take_the_api_servers_form() {
        let cases = [
            ("0.5", "500m"),
            ("8000m", "8"),
            ("1.5Gi", "1536Mi"),
            ("1024Mi", "1Gi"),
            ("2000", "2k"),
            ("1073741824", "1073741824"),
            ("0Gi", "0"),
            ("1e3", "1e3"),
            ("much", "much"),
        ];
        for (given, stored) in cases {
            assert_eq!(canonical(given), stored);
        }
    }

    #[test]
    fn sizes_compare_by_value_and_absurd_ones_have_none() {
        assert!(nanos("10Gi") > nanos("10G") && nanos("1e3") == nanos("1k"));
        assert_eq!(ceiling("1001m"), Some(2));
        for text in ["", ".", "-1", "1e99", "1e-2147483648", "1.2.3", "9Zi"] {
            assert_eq!(nanos(text), None, "{text}");
        }
    }
}
