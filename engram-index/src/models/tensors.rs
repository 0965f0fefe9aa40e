//! Reads and writes files of named tensors, in the safetensors format.

use std::{
    collections::HashMap,
    fs::File,
    ops::{Range, RangeBounds},
    path::Path,
};

use bytemuck::Pod;
use half::{bf16, f16};
use memmap2::{Mmap, MmapMut};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};

/// A safetensors file starts with the length of its header, in this many bytes.
const LENGTH_PREFIX_BYTES: usize = 8;
/// The prefixes that a model's tensors have if it was saved together with some head.
const MODEL_PREFIXES: [&str; 2] = ["bert.", "model."];

/// A mapped file of tensors. Errors are the cause of an `IndexError::Model`.
pub(super) struct TensorFile {
    map: Mmap,
    entries: HashMap<String, Entry>,
}

struct Entry {
    dtype: Dtype,
    shape: Vec<usize>,
    span: Range<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Tensor<'a> {
    dtype: Dtype,
    pub(super) shape: &'a [usize],
    pub(super) bytes: &'a [u8],
}

/// Collects the tensors of a new file.
#[derive(Default)]
pub(super) struct TensorWriter {
    tensors: Vec<(String, Vec<u32>)>,
}

/// Maps the file at `path`.
pub(super) fn map(path: &Path) -> std::io::Result<Mmap> {
    let file = File::open(path)?;
    #[expect(unsafe_code)]
    // SAFETY: model files are replaced by rename and never written in place.
    unsafe {
        Mmap::map(&file)
    }
}

/// Returns a copy of `bytes` that can stand in for a mapped file.
pub(super) fn map_copy(bytes: &[u8]) -> std::io::Result<Mmap> {
    let mut map = MmapMut::map_anon(bytes.len())?;
    map.copy_from_slice(bytes);
    map.make_read_only()
}

impl TensorFile {
    /// Reads the header of the tensors that fill the first `length` bytes of `map`.
    pub(super) fn new(map: Mmap, length: usize) -> Result<Self, String> {
        let (header_bytes, metadata) =
            SafeTensors::read_metadata(&map[..length]).map_err(|error| error.to_string())?;
        let data_start = LENGTH_PREFIX_BYTES + header_bytes;
        let mut entries = HashMap::new();
        for (name, tensor) in metadata.tensors() {
            let (start, end) = tensor.data_offsets;
            let entry = Entry {
                dtype: tensor.dtype,
                shape: tensor.shape.clone(),
                span: data_start + start..data_start + end,
            };
            let mut prefixes = MODEL_PREFIXES.iter();
            let bare_name = prefixes.find_map(|prefix| name.strip_prefix(prefix));
            entries.insert(bare_name.unwrap_or(&name).to_owned(), entry);
        }
        Ok(Self { map, entries })
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (&str, Tensor<'_>)> {
        let names = self.entries.keys();
        names.filter_map(|name| Some((name.as_str(), self.get(name).ok()?)))
    }

    pub(super) fn get(&self, name: &str) -> Result<Tensor<'_>, String> {
        let entry = self.entries.get(name);
        let entry = entry.ok_or_else(|| format!("the weights have no tensor {name}"))?;
        Ok(Tensor {
            dtype: entry.dtype,
            shape: &entry.shape,
            bytes: &self.map[entry.span.clone()],
        })
    }

    /// Returns the items that a [`TensorWriter`] was given under `name`.
    pub(super) fn slice<Item: Pod>(&self, name: &str) -> Result<&[Item], String> {
        bytemuck::try_cast_slice(self.get(name)?.bytes).map_err(|error| format!("{name}: {error}"))
    }
}

impl Tensor<'_> {
    /// Returns the values at these `positions`. There are none if the tensor is shorter, or holds no
    /// floats.
    pub(super) fn floats(&self, positions: impl RangeBounds<usize>) -> Vec<f32> {
        let positions = (
            positions.start_bound().cloned(),
            positions.end_bound().cloned(),
        );
        let halves = self.bytes.as_chunks::<2>().0.get(positions);
        let halves = halves.unwrap_or_default().iter();
        match self.dtype {
            Dtype::BF16 => halves
                .map(|&half| bf16::from_le_bytes(half).to_f32())
                .collect(),
            Dtype::F16 => halves
                .map(|&half| f16::from_le_bytes(half).to_f32())
                .collect(),
            Dtype::F32 => {
                let singles = self.bytes.as_chunks().0.get(positions).unwrap_or_default();
                singles.iter().copied().map(f32::from_le_bytes).collect()
            }
            _ => Vec::new(),
        }
    }
}

impl TensorWriter {
    /// Adds `items` as they lie in memory. Each must have a multiple of four bytes, so that all stay
    /// aligned.
    pub(super) fn add<Item: Pod>(&mut self, name: &str, items: &[Item]) {
        self.tensors
            .push((name.to_owned(), bytemuck::pod_collect_to_vec(items)));
    }

    pub(super) fn finish(self) -> Result<Vec<u8>, String> {
        let mut views = Vec::new();
        for (name, words) in &self.tensors {
            let view = TensorView::new(Dtype::U32, vec![words.len()], bytemuck::cast_slice(words));
            views.push((name, view.map_err(|error| error.to_string())?));
        }
        safetensors::serialize(views, None).map_err(|error| error.to_string())
    }
}
