//! The integer dot products of each kind of processor, and the choice among them at run time.

use std::{array::from_fn, fmt};

use super::{
    GROUP,
    product::{Lanes, Product},
};

/// A set of instructions that this processor has for multiplying bytes. All give the same result.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct Instructions {
    name: &'static str,
    /// This may only be called on a processor that has the instructions.
    multiply: unsafe fn(Product<'_>),
}

impl Instructions {
    /// Plain arithmetic, which any processor has.
    pub const PORTABLE: Self = Self {
        name: "portable",
        multiply: portable,
    };

    /// Returns the sets that this processor has, the fastest first.
    pub fn available() -> Vec<Self> {
        let mut available = Vec::new();
        #[cfg(target_arch = "x86_64")]
        x86::add_available(&mut available);
        #[cfg(target_arch = "aarch64")]
        arm::add_available(&mut available);
        available.push(Self::PORTABLE);
        available
    }

    /// Returns the fastest set that this processor has.
    pub fn best() -> Self {
        Self::available()[0]
    }

    #[expect(unsafe_code)]
    pub(super) fn run(self, product: Product<'_>) {
        // SAFETY: only `available` makes a value with a function that needs some feature, and it has
        // asked the processor for that feature.
        unsafe { (self.multiply)(product) }
    }
}

impl fmt::Display for Instructions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name)
    }
}

fn portable(product: Product<'_>) {
    const LANES: usize = 4;
    let dot = |mut sums: [i32; LANES], inputs: [[i32; LANES]; 2], weights: [[i32; LANES]; 2]| {
        for (inputs, weights) in inputs.into_iter().zip(weights) {
            let inputs: [[i8; GROUP]; LANES] = bytemuck::cast(inputs);
            let weights: [[i8; GROUP]; LANES] = bytemuck::cast(weights);
            for lane in 0..LANES {
                for place in 0..GROUP {
                    sums[lane] += i32::from(inputs[lane][place]) * i32::from(weights[lane][place]);
                }
            }
        }
        sums
    };
    let add_scaled = |totals: [f32; LANES], sums: [i32; LANES], scales: [[f32; LANES]; 2]| {
        from_fn(|lane| totals[lane] + sums[lane] as f32 * scales[0][lane] * scales[1][lane])
    };
    Lanes::<_, _, LANES, _, _>::new(dot, add_scaled).multiply::<4>(product);
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{Instructions, Lanes, Product};

    pub(super) fn add_available(available: &mut Vec<Instructions>) {
        let mut add = |name, multiply| available.push(Instructions { name, multiply });
        if is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vnni") {
            add("avx512-vnni", avx512_vnni as unsafe fn(Product<'_>));
        }
        if is_x86_feature_detected!("avxvnni") {
            add("avx-vnni", avx_vnni);
        }
        if is_x86_feature_detected!("avx2") {
            add("avx2", avx2);
        }
    }

    #[target_feature(enable = "avx512f,avx512vnni")]
    fn avx512_vnni(product: Product<'_>) {
        let dot = |sums, inputs: [__m512i; 2], weights: [__m512i; 2]| {
            let sums = _mm512_dpbusd_epi32(sums, inputs[0], weights[0]);
            _mm512_dpbusd_epi32(sums, inputs[1], weights[1])
        };
        let add_scaled = |totals, sums, [first, second]: [__m512; 2]| {
            let scaled = _mm512_mul_ps(_mm512_mul_ps(_mm512_cvtepi32_ps(sums), first), second);
            _mm512_add_ps(totals, scaled)
        };
        Lanes::<_, _, 16, _, _>::new(dot, add_scaled).multiply::<8>(product);
    }

    #[target_feature(enable = "avxvnni")]
    fn avx_vnni(product: Product<'_>) {
        let dot = |sums, inputs: [__m256i; 2], weights: [__m256i; 2]| {
            let sums = _mm256_dpbusd_avx_epi32(sums, inputs[0], weights[0]);
            _mm256_dpbusd_avx_epi32(sums, inputs[1], weights[1])
        };
        let add_scaled = |totals, sums, scales| add_scaled_256(totals, sums, scales);
        Lanes::<_, _, 8, _, _>::new(dot, add_scaled).multiply::<4>(product);
    }

    #[target_feature(enable = "avx2")]
    fn avx2(product: Product<'_>) {
        let dot = |sums, inputs: [__m256i; 2], weights: [__m256i; 2]| {
            let first = _mm256_maddubs_epi16(inputs[0], weights[0]);
            let second = _mm256_maddubs_epi16(inputs[1], weights[1]);
            let halves = _mm256_add_epi16(first, second);
            _mm256_add_epi32(sums, _mm256_madd_epi16(halves, _mm256_set1_epi16(1)))
        };
        let add_scaled = |totals, sums, scales| add_scaled_256(totals, sums, scales);
        Lanes::<_, _, 8, _, _>::new(dot, add_scaled).multiply::<4>(product);
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    fn add_scaled_256(totals: __m256, sums: __m256i, [first, second]: [__m256; 2]) -> __m256 {
        let scaled = _mm256_mul_ps(_mm256_mul_ps(_mm256_cvtepi32_ps(sums), first), second);
        _mm256_add_ps(totals, scaled)
    }
}

#[cfg(target_arch = "aarch64")]
mod arm {
    use std::arch::{aarch64::*, asm, is_aarch64_feature_detected};

    use super::{Instructions, Lanes, Product};

    pub(super) fn add_available(available: &mut Vec<Instructions>) {
        if is_aarch64_feature_detected!("dotprod") {
            available.push(Instructions {
                name: "neon-dotprod",
                multiply: neon_dotprod,
            });
        }
    }

    #[target_feature(enable = "neon,dotprod")]
    fn neon_dotprod(product: Product<'_>) {
        let dot = |sums, inputs: [int32x4_t; 2], weights: [int32x4_t; 2]| {
            signed_dot(
                signed_dot(sums, inputs[0], weights[0]),
                inputs[1],
                weights[1],
            )
        };
        let add_scaled = |totals, sums, [first, second]: [float32x4_t; 2]| {
            vaddq_f32(
                totals,
                vmulq_f32(vmulq_f32(vcvtq_f32_s32(sums), first), second),
            )
        };
        Lanes::<_, _, 4, _, _>::new(dot, add_scaled).multiply::<8>(product);
    }

    /// The intrinsic for this instruction is not stable yet.
    #[inline]
    #[target_feature(enable = "neon,dotprod")]
    #[expect(unsafe_code)]
    fn signed_dot(mut sums: int32x4_t, inputs: int32x4_t, weights: int32x4_t) -> int32x4_t {
        // SAFETY: the instruction touches only these registers, and this function is compiled for a
        // processor that has it.
        unsafe {
            asm!(
                "sdot {sums:v}.4s, {inputs:v}.16b, {weights:v}.16b",
                sums = inout(vreg) sums,
                inputs = in(vreg) inputs,
                weights = in(vreg) weights,
                options(pure, nomem, nostack, preserves_flags),
            );
        }
        sums
    }
}
