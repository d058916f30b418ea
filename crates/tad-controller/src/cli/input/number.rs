//! Numbers as spreadsheets and Grafana write them: `1234.5`, `1.234,5`, `1.2 MB/s`.

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq)]
pub(super) enum Decimal {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

/// The units that may follow a number, with or without a prefix.
const BASES: [&str; 13] = [
    "", "%", "B", "b", "B/s", "b/s", "Bs", "Bps", "bps", "bit", "bit/s", "p/s", "pps",
];

const MISSING: [&str; 10] = [
    "",
    "\\N",
    "null",
    "ᴺᵁᴸᴸ",
    "NaN",
    "NA",
    "N/A",
    "#N/A",
    "undefined",
    "-",
];

/// The value of `cell`, or `None` if it says that it has none. Without a known
/// `decimal` mark a point is one, and a comma is an error.
pub(super) fn parse(cell: &str, decimal: Option<Decimal>) -> Result<Option<f64>, &'static str> {
    if let Some(value) = read(cell, decimal.unwrap_or(Decimal::Point)) {
        if decimal.is_none() && cell.contains(',') {
            return Err(
                "the comma may mark decimals or thousands. Pass --decimal comma or --decimal point",
            );
        }
        return Ok(Some(value));
    }
    if MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell)) {
        return Ok(None);
    }
    Err(match evidence(cell) {
        Some(Decimal::Point) => "it has a decimal point, and the file is read with decimal commas",
        Some(Decimal::Comma) => "it has a decimal comma, and the file is read with decimal points",
        None => "it is not a finite number",
    })
}

/// The unit of a readable `cell`, without its prefix: `B/s` for `1.2 MB/s`.
pub(super) fn unit(cell: &str) -> &'static str {
    let bases = BASES.into_iter().filter(|base| cell.ends_with(base));
    bases.max_by_key(|base| base.len()).unwrap_or("")
}

/// The decimal mark, if `cell` makes sense with only one of them.
pub(super) fn evidence(cell: &str) -> Option<Decimal> {
    if !cell.contains(['.', ',']) {
        return None;
    }
    match (read(cell, Decimal::Point), read(cell, Decimal::Comma)) {
        (Some(_), None) => Some(Decimal::Point),
        (None, Some(_)) => Some(Decimal::Comma),
        _ => None,
    }
}

fn read(cell: &str, decimal: Decimal) -> Option<f64> {
    let finite = |value: &f64| value.is_finite();
    if (decimal == Decimal::Point || !cell.contains('.'))
        && let Ok(value) = cell.parse()
    {
        return Some(value).filter(finite);
    }
    let (digits, unit) = cell.split_at(cell.rfind(|c: char| c.is_ascii_digit())? + 1);
    let (sign, digits) = match digits.strip_prefix(['-', '−']) {
        Some(digits) => (-1.0, digits),
        None => (1.0, digits.strip_prefix('+').unwrap_or(digits)),
    };
    let (mark, grouping) = match decimal {
        Decimal::Point => ('.', ','),
        Decimal::Comma => (',', '.'),
    };
    let (whole, fraction) = digits.split_once(mark).unwrap_or((digits, ""));
    let groups: Vec<&str> = whole
        .split([grouping, ' ', '\u{a0}', '\u{202f}', '\'', '’'])
        .collect();
    if let [first, middle @ .., last] = &groups[..] {
        // Groups of two in the middle are India's.
        let is_grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && middle.iter().all(|group| (2..=3).contains(&group.len()))
            && last.len() == 3;
        if !is_grouped {
            return None;
        }
    }
    let (factor, exponent) = scale(unit.trim())?;
    let mut plain = groups.concat();
    if digits.contains(mark) {
        plain = format!("{plain}.{fraction}");
    }
    if exponent != 0 {
        // The exponent is added as text, so that 1.1 MB is 1100000 to the last bit.
        plain = format!("{plain}e{exponent}");
    }
    if plain.starts_with(['-', '+']) {
        return None;
    }
    Some(sign * factor * plain.parse::<f64>().ok()?).filter(finite)
}

/// What a unit's prefix multiplies by, as a factor and a power of ten. Bits stay bits.
fn scale(unit: &str) -> Option<(f64, usize)> {
    if BASES.contains(&unit) {
        return Some((1.0, 0));
    }
    if let Some(at) = ["Mil", "Bil", "Tri"].iter().position(|word| *word == unit) {
        return Some((1.0, 3 * (at + 2)));
    }
    let (prefix, base) = unit.split_at_checked(1)?;
    let power = "KMGTP".find(if prefix == "k" { "K" } else { prefix })? + 1;
    match base.strip_prefix('i') {
        Some(base) => BASES
            .contains(&base)
            .then(|| (1024_f64.powi(power as i32), 0)),
        None => BASES.contains(&base).then_some((1.0, 3 * power)),
    }
}
