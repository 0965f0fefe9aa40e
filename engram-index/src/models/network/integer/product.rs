//! The product of quantised weights and inputs, for any width of vector.
//!
//! All of it is inlined into its caller, which is compiled for one set of instructions.

use std::marker::PhantomData;

use bytemuck::Pod;

use super::{Input, STEPS, TILE_ROWS, Tile};
use crate::models::network::matrix::Matrix;

/// One product, which is to be added to `output`.
pub(super) struct Product<'a> {
    pub(super) tiles: &'a [Tile],
    pub(super) input: &'a Input,
    pub(super) output: &'a mut Matrix,
}

/// The instructions of one processor, on vectors of `Integers` and of `Float`s with `LANES`
/// lanes of 32 bits.
pub(super) struct Lanes<Integers, Float, const LANES: usize, Dot, AddScaled> {
    /// Takes sums, two vectors of inputs and two of weights. It adds to each lane of the sums the
    /// eight products of its bytes.
    dot: Dot,
    /// Takes totals, sums and two scales, and adds the product of the last three to the first.
    add_scaled: AddScaled,
    vectors: PhantomData<(Integers, Float)>,
}

impl<Integers, Float, const LANES: usize, Dot, AddScaled>
    Lanes<Integers, Float, LANES, Dot, AddScaled>
where
    Integers: Pod,
    Float: Pod,
    Dot: Fn(Integers, [Integers; 2], [Integers; 2]) -> Integers,
    AddScaled: Fn(Float, Integers, [Float; 2]) -> Float,
{
    #[inline(always)]
    pub(super) fn new(dot: Dot, add_scaled: AddScaled) -> Self {
        Self {
            dot,
            add_scaled,
            vectors: PhantomData,
        }
    }

    /// Computes `product`, with the sums of `ROWS` rows and two vectors of tokens in registers.
    #[inline(always)]
    pub(super) fn multiply<const ROWS: usize>(&self, mut product: Product<'_>) {
        let columns = product.output.tokens.div_ceil(LANES);
        for column in (0..columns).step_by(2) {
            if column + 1 < columns {
                self.panel::<ROWS, 2>(&mut product, column);
            } else {
                self.panel::<TILE_ROWS, 1>(&mut product, column);
            }
        }
    }

    /// Adds to `WIDTH` vectors of each output row, from the vector `column` on.
    #[inline(always)]
    fn panel<const ROWS: usize, const WIDTH: usize>(
        &self,
        product: &mut Product<'_>,
        column: usize,
    ) {
        let groups: Vec<[Integers; WIDTH]> = side_by_side(&product.input.groups, column);
        let scales: Vec<[Float; WIDTH]> = side_by_side(&product.input.scales, column);
        let (blocks, _) = groups.as_chunks::<STEPS>();

        let stride = product.output.stride / LANES;
        let output: &mut [Float] = bytemuck::cast_slice_mut(product.output.data_mut());
        let outputs = output.chunks_exact_mut(TILE_ROWS * stride);
        for (tiles, output) in product.tiles.chunks_exact(blocks.len()).zip(outputs) {
            let mut totals = [[Float::zeroed(); WIDTH]; TILE_ROWS];
            for row in 0..TILE_ROWS {
                totals[row].copy_from_slice(&output[row * stride + column..][..WIDTH]);
            }
            for ((tile, block), input_scales) in tiles.iter().zip(blocks).zip(&scales) {
                for part in 0..TILE_ROWS / ROWS {
                    let sums = self.sums::<ROWS, WIDTH>(tile, part * ROWS, block);
                    for row in 0..ROWS {
                        let totals = &mut totals[part * ROWS + row];
                        let weight_scale = bytemuck::cast([tile.scales[part * ROWS + row]; LANES]);
                        for at in 0..WIDTH {
                            let scales = [input_scales[at], weight_scale];
                            totals[at] = (self.add_scaled)(totals[at], sums[row][at], scales);
                        }
                    }
                }
            }
            for row in 0..TILE_ROWS {
                output[row * stride + column..][..WIDTH].copy_from_slice(&totals[row]);
            }
        }
    }

    /// Returns the products of `ROWS` rows of `tile` with one `block` of inputs.
    #[inline(always)]
    #[expect(clippy::needless_range_loop)]
    fn sums<const ROWS: usize, const WIDTH: usize>(
        &self,
        tile: &Tile,
        first_row: usize,
        block: &[[Integers; WIDTH]; STEPS],
    ) -> [[Integers; WIDTH]; ROWS] {
        let mut sums = [[Integers::zeroed(); WIDTH]; ROWS];
        for row in 0..ROWS {
            sums[row] = [bytemuck::cast([tile.corrections[first_row + row]; LANES]); WIDTH];
        }
        let steps = block
            .as_chunks::<2>()
            .0
            .iter()
            .zip(tile.weights.as_chunks::<2>().0);
        for ([first_inputs, second_inputs], [first_weights, second_weights]) in steps {
            for row in 0..ROWS {
                let weights = [
                    bytemuck::cast([first_weights[first_row + row]; LANES]),
                    bytemuck::cast([second_weights[first_row + row]; LANES]),
                ];
                for at in 0..WIDTH {
                    let inputs = [first_inputs[at], second_inputs[at]];
                    sums[row][at] = (self.dot)(sums[row][at], inputs, weights);
                }
            }
        }
        sums
    }
}

/// Copies `WIDTH` vectors of each row, from the vector `column` on, so that they stay in the nearest
/// cache together.
#[inline(always)]
fn side_by_side<Cell: Pod, Vector: Pod, const WIDTH: usize>(
    matrix: &Matrix<Cell>,
    column: usize,
) -> Vec<[Vector; WIDTH]> {
    let mut copies = vec![[Vector::zeroed(); WIDTH]; matrix.row_count()];
    for (copy, row) in copies.iter_mut().zip(matrix.rows()) {
        copy.copy_from_slice(&bytemuck::cast_slice(row)[column..][..WIDTH]);
    }
    copies
}
