//! Nearest neighbours among vectors, by matrix products.

use itertools::Itertools;
use rayon::prelude::*;

use crate::geometry::dense::{MatMut, MatRef, dot_f32, set_product_f32};

/// How many queries are multiplied at once.
const BATCH: usize = 64;

/// Vectors of one length, to be searched.
pub(super) struct Neighbours {
    numbers: Vec<f32>,
    norms: Vec<f32>,
}

impl Neighbours {
    pub fn of<'a>(vectors: impl Iterator<Item = &'a [f32]>) -> Self {
        let vectors = vectors.collect_vec();
        Self {
            norms: vectors.iter().map(|vector| dot_f32(vector, vector)).collect(),
            numbers: vectors.concat(),
        }
    }

    /// For each query, the neighbour at the least cost, and that cost, which is infinite if there is none.
    ///
    /// `write` appends a query's numbers. `cost` is given the query, the neighbour, their squared
    /// distance and the sum of their squared norms.
    pub fn nearest<Query: Sync>(
        &self,
        queries: &[Query],
        write: impl Fn(&Query, &mut Vec<f32>) + Sync,
        cost: impl Fn(&Query, usize, f32, f32) -> f32 + Sync,
    ) -> Vec<(usize, f32)> {
        let count = self.norms.len();
        let Some(width) = self.numbers.len().checked_div(count) else {
            return vec![(0, f32::INFINITY); queries.len()];
        };
        let of_batch = |batch: &[Query]| {
            let (mut own, mut products) =
                (Vec::with_capacity(width * batch.len()), vec![0.0; count * batch.len()]);
            batch.iter().for_each(|query| write(query, &mut own));
            set_product_f32(
                MatMut::from_column_major_slice_mut(&mut products, count, batch.len()),
                MatRef::from_row_major_slice(&self.numbers, count, width),
                MatRef::from_column_major_slice(&own, width, batch.len()),
            );
            let of_query = |(query, own, products): (&Query, &[f32], &[f32])| {
                let (norm, mut best) = (dot_f32(own, own), (0, f32::INFINITY));
                for (neighbour, (other, product)) in self.norms.iter().zip(products).enumerate() {
                    let cost = cost(query, neighbour, norm + other - 2.0 * product, norm + other);
                    if cost < best.1 {
                        best = (neighbour, cost);
                    }
                }
                best
            };
            itertools::izip!(batch, own.chunks(width), products.chunks(count)).map(of_query).collect_vec()
        };
        queries.par_chunks(BATCH).flat_map_iter(of_batch).collect()
    }
}
