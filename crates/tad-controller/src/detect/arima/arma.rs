//! A maximum-likelihood fit of ARMA(1,1) that takes constant time per point.
//!
//! The model is `d[t] = phi d[t-1] + e[t] + theta e[t-1]`, with Gaussian `e` and
//! zero before the first `d`. For a fixed theta, the innovations algorithm whitens
//! the moving average, and what is left is a linear regression: the best phi and
//! its likelihood follow from three running sums. One such filter runs for each
//! theta on a grid, and a parabola through the best three finds the optimum between.

use std::{array, f64::consts::PI, sync::LazyLock};

const GRID: usize = 33;

/// Keeps the autoregression stationary.
const MAX_PHI: f64 = 0.99;

/// The values of theta to try: from -1 to 1, closer together at the ends, where the likelihood is
/// sharpest.
static THETAS: LazyLock<[f64; GRID]> =
    LazyLock::new(|| array::from_fn(|i| -(PI * i as f64 / (GRID - 1) as f64).cos()));

/// The likeliest coefficients, and the forecast of the next point under them.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fit {
    pub(super) forecast: f64,
    phi: f64,
    theta: f64,
}

/// The evidence so far, for every theta on the grid.
pub(super) struct Arma {
    filters: [Filter; GRID],
    last: f64,
    count: f64,
}

impl Default for Arma {
    fn default() -> Self {
        Self {
            filters: THETAS.map(Filter::new),
            last: 0.0,
            count: 0.0,
        }
    }
}

impl Arma {
    pub(super) fn observe(&mut self, value: f64) {
        for filter in &mut self.filters {
            filter.observe(value, self.last);
        }
        self.last = value;
        self.count += 1.0;
    }

    /// The fit to everything observed, or `None` if the sums have overflowed.
    pub(super) fn fit(&self) -> Option<Fit> {
        let cost = |filter: &Filter| filter.residual() * filter.determinant.powf(1.0 / self.count);
        let (mut best, mut least) = (None, f64::INFINITY);
        for (index, filter) in self.filters.iter().enumerate() {
            // A determinant is at least 1, so this skips the power for most filters.
            if filter.residual() < least {
                let cost = cost(filter);
                if cost < least {
                    (best, least) = (Some(index), cost);
                }
            }
        }
        let best = best?;
        let fit = self.filters[best].fit(self.last);
        let Some([below, _, above]) = self.filters.get(best.wrapping_sub(1)..best + 2) else {
            return Some(fit);
        };
        let (left, right) = (cost(below) - least, cost(above) - least);
        let offset = 0.5 * (left - right) / (left + right);
        if !offset.is_finite() {
            return Some(fit);
        }
        let other = if offset < 0.0 { below } else { above }.fit(self.last);
        let blend = |from: f64, to: f64| from + (to - from) * offset.abs();
        Some(Fit {
            forecast: blend(fit.forecast, other.forecast),
            phi: blend(fit.phi, other.phi),
            theta: blend(fit.theta, other.theta),
        })
    }
}

/// The regression of the whitened series `y` on its whitened lag `x`, at one theta.
#[derive(Clone, Copy, Default)]
struct Filter {
    theta: f64,
    /// How much of the last innovation carries into the next point.
    gain: f64,
    /// The determinant of the covariance matrix: the product of the innovations' relative variances.
    determinant: f64,
    x: f64,
    y: f64,
    xx: f64,
    xy: f64,
    yy: f64,
}

impl Filter {
    fn new(theta: f64) -> Self {
        Self {
            theta,
            determinant: 1.0,
            ..Self::default()
        }
    }

    fn observe(&mut self, value: f64, previous: f64) {
        let variance = 1.0 + self.theta * (self.theta - self.gain);
        let weight = variance.recip();
        self.x = previous - self.gain * self.x;
        self.y = value - self.gain * self.y;
        self.xx += weight * self.x * self.x;
        self.xy += weight * self.x * self.y;
        self.yy += weight * self.y * self.y;
        self.determinant *= variance;
        self.gain = self.theta * weight;
    }

    fn phi(&self) -> f64 {
        if self.xx > 0.0 {
            (self.xy / self.xx).clamp(-MAX_PHI, MAX_PHI)
        } else {
            0.0
        }
    }

    /// The weighted sum of squared innovations at the best phi.
    fn residual(&self) -> f64 {
        let phi = self.phi();
        self.yy - phi * (2.0 * self.xy - phi * self.xx)
    }

    fn fit(&self, last: f64) -> Fit {
        let phi = self.phi();
        Fit {
            forecast: phi * last + self.gain * (self.y - phi * self.x),
            phi,
            theta: self.theta,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recovers_known_coefficients() {
        let mut rng = fastrand::Rng::with_seed(7);
        let known = [
            (0.6, 0.33),
            (-0.5, -0.25),
            (0.8, -0.35),
            (0.0, -0.9),
            (-0.3, 0.75),
            (0.2, -1.0),
        ];
        for (phi, theta) in known {
            let mut arma = Arma::default();
            let (mut value, mut shock) = (0.0, 0.0);
            for _ in 0..20_000 {
                let next = (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0;
                value = phi * value + next + theta * shock;
                shock = next;
                arma.observe(value);
            }
            let fit = arma.fit().unwrap();
            let error = (fit.phi - phi).abs().max((fit.theta - theta).abs());
            assert!(error < 0.03, "wanted ({phi}, {theta}), got {fit:?}");
            let ideal = phi * value + theta * shock;
            assert!((fit.forecast - ideal).abs() < 0.1, "{ideal} {fit:?}");
        }
    }
}
