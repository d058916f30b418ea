//! How unlike every earlier stretch of the series the latest one is.
//!
//! The series is averaged into blocks. For each lag, a moving average follows how far the blocks
//! are from the blocks that lag earlier. The smallest of them is the distance to the best match.
//! So any cycle or recurring burst is recognised, whatever its period.

/// About how many blocks make a stretch. A match must be at least this old.
const STRETCH: usize = 8;

/// How many blocks are searched for a match.
const MEMORY: usize = 512;

/// The weight of the newest block in a moving average over [`STRETCH`] blocks.
const WEIGHT: f64 = 2.0 / (STRETCH + 1) as f64;

pub(super) struct Shape {
    /// The points in a block.
    width: usize,
    sum: f64,
    count: usize,
    blocks: Vec<f64>,
    /// The mean squared distance at each lag, with the longest lag first.
    distances: [f64; MEMORY],
    nearest: Option<f64>,
}

impl Shape {
    pub(super) fn new(width: usize) -> Self {
        Self {
            width,
            sum: 0.0,
            count: 0,
            blocks: Vec::new(),
            distances: [0.0; MEMORY],
            nearest: None,
        }
    }

    /// The points in a stretch.
    pub(super) fn points(&self) -> usize {
        STRETCH * self.width
    }

    /// Adds a point. Returns the distance to the best match, once there are some to choose from.
    pub(super) fn add(&mut self, value: f64) -> Option<f64> {
        self.sum += value;
        self.count += 1;
        if self.count == self.width {
            self.add_block(self.sum / self.width as f64);
            (self.sum, self.count) = (0.0, 0);
        }
        self.nearest
    }

    fn add_block(&mut self, block: f64) {
        self.blocks.push(block);
        let end = self.blocks.len().saturating_sub(STRETCH);
        let earlier = &self.blocks[end.saturating_sub(MEMORY)..end];
        let distances = &mut self.distances[MEMORY - earlier.len()..];
        for (distance, then) in distances.iter_mut().zip(earlier) {
            *distance += WEIGHT * ((block - then) * (block - then) - *distance);
        }
        // The longest lags of a young series have not been compared over a whole stretch yet.
        if earlier.len() >= 3 * STRETCH {
            self.nearest = Some(smallest(&distances[STRETCH..]).sqrt());
        }
    }
}

/// In four lanes, which the compiler turns into vector instructions.
fn smallest(values: &[f64]) -> f64 {
    let (chunks, rest) = values.as_chunks::<4>();
    let less = |a: f64, b: f64| if a < b { a } else { b };
    let mut lanes = [f64::INFINITY; 4];
    for [a, b, c, d] in chunks {
        lanes = [
            less(*a, lanes[0]),
            less(*b, lanes[1]),
            less(*c, lanes[2]),
            less(*d, lanes[3]),
        ];
    }
    lanes.iter().chain(rest).copied().fold(f64::INFINITY, less)
}
