//! Summaries of samples. Each is NaN when there is nothing to summarise.

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    match values.len() {
        0 => f64::NAN,
        length => values[(length - 1) / 2].midpoint(values[length / 2]),
    }
}

/// By nearest rank: the smallest value that is at least as large as `percent` of them.
pub fn percentile(values: &[f64], percent: usize) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = (sorted.len() * percent).div_ceil(100);
    sorted.get(rank.saturating_sub(1)).copied().unwrap_or(f64::NAN)
}

/// Leaves out NaNs, such as the ratio of pauses in a run that had none.
pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let logs: Vec<f64> = values.into_iter().filter(|value| !value.is_nan()).map(f64::ln).collect();
    (logs.iter().sum::<f64>() / logs.len() as f64).exp()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn summaries_match_their_definitions() {
        let values: Vec<f64> = (1..=200).rev().map(f64::from).collect();
        assert_eq!(
            [50, 99, 100].map(|percent| percentile(&values, percent)),
            [100.0, 198.0, 200.0]
        );
        assert_eq!((median(values), median(vec![9.0, 1.0, 2.0])), (100.5, 2.0));
        assert!((geometric_mean([2.0, f64::NAN, 8.0]) - 4.0).abs() < 1e-12);
        assert!(percentile(&[], 50).is_nan() && geometric_mean([]).is_nan());
    }
}
