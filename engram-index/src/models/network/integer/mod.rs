//! Linear layers in integers, which processors multiply two to four times as fast as floats.
//!
//! Weights and inputs are cut into blocks along the dimension that is summed over, and each block has
//! a scale of its own, so that one large feature costs only its block any precision. Inputs and
//! weights use seven bits of their bytes, so that AVX2 can add four products in sixteen bits. Every
//! set of instructions then gives exactly the same sums.

mod instructions;
mod product;

use bytemuck::{Pod, Zeroable};
pub use instructions::Instructions;
use product::Product;
use pulp::Arch;

use super::matrix::Matrix;

/// How many features share a scale.
pub(super) const BLOCK: usize = 64;
/// How many features one instruction multiplies and adds up in each lane.
const GROUP: usize = 4;
/// How many such instructions a block takes.
const STEPS: usize = BLOCK / GROUP;
/// How many rows of weights lie side by side.
const TILE_ROWS: usize = 8;
/// The largest input or weight.
const MAX_MAGNITUDE: f32 = 63.0;
/// An input is stored with this added, because x86 multiplies unsigned bytes by signed ones.
const INPUT_OFFSET: i32 = 64;
/// Keeps a block of zeros from being divided by zero.
const MIN_PEAK: f32 = 1e-20;

/// One block of some rows of weights, in the order in which the product reads them.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Tile {
    /// For each step and row, a group of signed bytes.
    weights: [[u32; TILE_ROWS]; STEPS],
    /// For each row, what takes [`INPUT_OFFSET`] out of its sum again.
    corrections: [i32; TILE_ROWS],
    scales: [f32; TILE_ROWS],
}

/// A matrix of weights with its bias.
#[derive(Clone, Copy)]
pub(super) struct Linear<'a> {
    /// All blocks of the first rows, then all of the next rows, and so on.
    tiles: &'a [Tile],
    /// This is empty if the layer has no bias.
    bias: &'a [f32],
    rows: usize,
    instructions: Instructions,
}

/// Activations that are ready to be multiplied.
pub(super) struct Input {
    /// Each cell holds a group of features as bytes.
    groups: Matrix<u32>,
    /// The scale of each block.
    scales: Matrix,
}

/// Returns the tiles of a matrix whose rows have `depth` weights each.
pub(super) fn quantise_weights(weights: &[f32], depth: usize) -> Vec<Tile> {
    let mut tiles = Vec::new();
    for rows in weights.chunks_exact(TILE_ROWS * depth.max(1)) {
        for block in 0..depth / BLOCK {
            let mut tile = Tile::zeroed();
            for (row, weights) in rows.chunks_exact(depth).enumerate() {
                tile.fill_row(row, &weights[block * BLOCK..][..BLOCK]);
            }
            tiles.push(tile);
        }
    }
    tiles
}

impl Tile {
    fn fill_row(&mut self, row: usize, weights: &[f32]) {
        let peak = weights
            .iter()
            .fold(MIN_PEAK, |peak, weight| peak.max(weight.abs()));
        self.scales[row] = peak / MAX_MAGNITUDE;
        for (step, group) in weights.as_chunks::<GROUP>().0.iter().enumerate() {
            let bytes = group.map(|weight| nearest_byte(weight * (MAX_MAGNITUDE / peak)));
            self.weights[step][row] = u32::from_le_bytes(bytes);
            let sum: i32 = bytes.iter().map(|&byte| i32::from(byte as i8)).sum();
            self.corrections[row] -= INPUT_OFFSET * sum;
        }
    }
}

impl<'a> Linear<'a> {
    /// Returns `None` unless `tiles` make a matrix with this many rows and columns.
    pub(super) fn new(
        tiles: &'a [Tile],
        bias: &'a [f32],
        [rows, depth]: [usize; 2],
        instructions: Instructions,
    ) -> Option<Self> {
        let linear = Self {
            tiles,
            bias,
            rows,
            instructions,
        };
        (Some(tiles.len() * TILE_ROWS * BLOCK) == rows.checked_mul(depth)).then_some(linear)
    }

    /// Divides the rows into `PARTS` layers of equal size.
    pub(super) fn split<const PARTS: usize>(self) -> [Self; PARTS] {
        let tiles = self.tiles.len() / PARTS;
        let biases = self.bias.len() / PARTS;
        std::array::from_fn(|part| Self {
            tiles: &self.tiles[part * tiles..][..tiles],
            bias: &self.bias[part * biases..][..biases],
            rows: self.rows / PARTS,
            ..self
        })
    }

    /// Returns `weights × input + bias`.
    pub(super) fn apply(&self, input: &Input) -> Matrix {
        let mut output = Matrix::new(self.rows, input.groups.tokens);
        self.add_to(input, &mut output);
        output
    }

    /// Adds `weights × input + bias` to `output`.
    pub(super) fn add_to(&self, input: &Input, output: &mut Matrix) {
        for (row, bias) in output.rows_mut().zip(self.bias) {
            for cell in row {
                *cell += bias;
            }
        }
        self.instructions.run(Product {
            tiles: self.tiles,
            input,
            output,
        });
    }
}

impl Input {
    /// Quantises `states`, with a scale for each block of each token.
    pub(super) fn of(states: &Matrix) -> Self {
        let stride = states.stride;
        let mut groups = Matrix::new(states.row_count() / GROUP, states.tokens);
        let mut scales = Matrix::new(states.row_count() / BLOCK, states.tokens);
        let blocks = states.data().chunks_exact(BLOCK * stride);
        let outputs = groups.data_mut().chunks_exact_mut(STEPS * stride);
        for ((block, groups), scales) in blocks.zip(outputs).zip(scales.rows_mut()) {
            Arch::new().dispatch(
                #[inline(always)]
                || quantise_block(block, groups, scales),
            );
        }
        Self { groups, scales }
    }
}

/// Fills the rows of `groups` and the one row of `scales` from the rows of `block`.
#[inline(always)]
fn quantise_block(block: &[f32], groups: &mut [u32], scales: &mut [f32]) {
    let stride = scales.len();
    let mut factors = vec![MIN_PEAK; stride];
    for row in block.chunks_exact(stride) {
        for (peak, cell) in factors.iter_mut().zip(row) {
            // Unlike `f32::max`, this comparison compiles to one vector instruction.
            *peak = if cell.abs() > *peak {
                cell.abs()
            } else {
                *peak
            };
        }
    }
    for (factor, scale) in factors.iter_mut().zip(scales) {
        *scale = *factor / MAX_MAGNITUDE;
        *factor = MAX_MAGNITUDE / *factor;
    }
    for (rows, cells) in block
        .chunks_exact(GROUP * stride)
        .zip(groups.chunks_exact_mut(stride))
    {
        for (place, row) in rows.chunks_exact(stride).enumerate() {
            for ((cell, value), factor) in cells.iter_mut().zip(row).zip(&factors) {
                let byte = nearest_byte(value * factor + INPUT_OFFSET as f32);
                *cell |= u32::from(byte) << (place as u32 * u8::BITS);
            }
        }
    }
}

/// Rounds `value`, and returns the low byte of the result. Loops over it are vectorised.
#[inline(always)]
fn nearest_byte(value: f32) -> u8 {
    /// In a sum with this, the last bit of a float is worth one.
    const ROUND: f32 = 12_582_912.0;
    (value + ROUND).to_bits() as u8
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROWS: usize = 3 * TILE_ROWS;
    const DEPTH: usize = 2 * BLOCK;

    /// Returns numbers from -1 to 1. The first ones are all at an end, where sums would overflow.
    fn numbers(seed: usize) -> impl Iterator<Item = f32> {
        let ends = std::iter::repeat_n(1.0, BLOCK).chain(std::iter::repeat_n(-1.0, BLOCK));
        ends.chain((seed..).map(|step| ((step * step) as f32).sin()))
    }

    #[test]
    fn every_set_of_instructions_multiplies_as_floats_do() {
        let weights: Vec<f32> = numbers(1).take(ROWS * DEPTH).collect();
        let tiles = quantise_weights(&weights, DEPTH);
        // These lengths reach every width of a panel.
        for tokens in [1, 4, 5, 9, 17, 33, 50, 70] {
            let inputs: Vec<f32> = numbers(7).take(tokens * DEPTH).collect();
            let mut states = Matrix::new(DEPTH, tokens);
            for (feature, row) in states.rows_mut().enumerate() {
                for (cell, token) in row.iter_mut().zip(inputs.chunks(DEPTH)) {
                    *cell = token[feature];
                }
            }
            let product_by = |instructions| {
                let linear = Linear::new(&tiles, &[], [ROWS, DEPTH], instructions).unwrap();
                let output = linear.apply(&Input::of(&states));
                Vec::from_iter(output.rows().flat_map(|row| row[..tokens].to_vec()))
            };

            let portable = product_by(Instructions::PORTABLE);
            for (index, actual) in portable.iter().enumerate() {
                let row = weights[index / tokens * DEPTH..].iter();
                let token = &inputs[index % tokens * DEPTH..][..DEPTH];
                let expected: f32 = row.zip(token).map(|(weight, input)| weight * input).sum();
                assert!(
                    (actual - expected).abs() < 0.3,
                    "{actual} is not {expected}"
                );
            }
            for instructions in Instructions::available() {
                assert_eq!(product_by(instructions), portable, "{instructions}");
            }
        }
    }
}
