//! Builds one tantivy segment on the calling thread.

use tantivy::{
    SegmentMeta, TantivyDocument,
    indexer::{AddOperation, SegmentWriter},
};

use crate::{IndexError, error::damaged};

/// tantivy sizes its first table of terms by this many bytes. The table grows as needed, and a
/// small one is quick to set up and stays in the processor's cache.
const INITIAL_MEMORY_BUDGET: usize = 200_000;

/// A segment that is being written. It holds its documents in the order in which they are added.
pub(super) struct SegmentBuilder {
    segment: tantivy::Segment,
    writer: SegmentWriter,
}

impl SegmentBuilder {
    /// Starts a segment in the directory of `index`. It is not part of the index until it is added.
    pub(super) fn new(index: &tantivy::Index) -> Result<Self, IndexError> {
        let segment = index.new_segment();
        let writer =
            SegmentWriter::for_segment(INITIAL_MEMORY_BUDGET, segment.clone()).map_err(damaged)?;
        Ok(Self { segment, writer })
    }

    pub(super) fn add(&mut self, document: TantivyDocument) -> Result<(), IndexError> {
        // The stamp orders a document against deletions, and a builder sees none.
        let operation = AddOperation {
            opstamp: 0,
            document,
        };
        self.writer.add_document(operation).map_err(damaged)
    }

    pub(super) fn memory_usage(&self) -> usize {
        self.writer.mem_usage()
    }

    /// Writes the segment's files, which tantivy keeps for as long as the result lives.
    pub(super) fn finish(self) -> Result<SegmentMeta, IndexError> {
        let doc_count = self.writer.max_doc();
        self.writer.finalize().map_err(damaged)?;
        let meta = self
            .segment
            .index()
            .new_segment_meta(self.segment.id(), doc_count);
        meta.untrack_temp_docstore();
        Ok(meta)
    }
}
