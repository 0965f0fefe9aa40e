//! The dot product of a probe and a stored vector, in which a search spends much of its time.

/// Returns the sum of the products of `steps` and `bytes`, which are read as signed numbers.
#[inline]
pub(super) fn dot(steps: &[i16], bytes: &[u8]) -> i32 {
    #[cfg(target_arch = "x86_64")]
    if let Some(simd) = pulp::x86::V3::try_new() {
        return simd.vectorize(
            #[inline(always)]
            || dot_avx2(simd, steps, bytes),
        );
    }
    dot_portable(steps, bytes)
}

#[inline(always)]
fn dot_portable(steps: &[i16], bytes: &[u8]) -> i32 {
    let mut sum = 0i32;
    for (&step, &byte) in steps.iter().zip(bytes) {
        // Checks for overflow would keep the loop from being vectorised.
        sum = sum.wrapping_add(i32::from(step).wrapping_mul(i32::from(byte as i8)));
    }
    sum
}

/// Does what [`dot_portable`] does. Left to itself, the compiler fills only half of each register.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn dot_avx2(simd: pulp::x86::V3, steps: &[i16], bytes: &[u8]) -> i32 {
    /// How many 16-bit numbers fit in a register.
    const LANES: usize = 16;

    let (step_chunks, last_steps) = steps.as_chunks::<LANES>();
    let (byte_chunks, last_bytes) = bytes.as_chunks::<LANES>();
    let mut sums = simd.avx._mm256_setzero_si256();
    for (&steps, &bytes) in step_chunks.iter().zip(byte_chunks) {
        let widened = simd.avx2._mm256_cvtepi8_epi16(pulp::cast(bytes));
        let products = simd.avx2._mm256_madd_epi16(pulp::cast(steps), widened);
        sums = simd.avx2._mm256_add_epi32(sums, products);
    }
    let sums: [i32; LANES / 2] = pulp::cast(sums);
    let rest = dot_portable(last_steps, last_bytes);
    sums.into_iter().fold(rest, i32::wrapping_add)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_product_equals_the_portable_one_at_any_length() {
        for length in 0..70 {
            let steps: Vec<i16> = (0..length).map(|index| 2047 - 59 * index).collect();
            let bytes: Vec<u8> = (0..length).map(|index| (37 * index) as u8).collect();
            assert_eq!(dot(&steps, &bytes), dot_portable(&steps, &bytes));
        }
    }
}
