//! Local costs: the squared distances from query frames to every frame of a block of templates.
//!
//! For shapes, d² = ‖Z‖² + ‖Y‖² − 2‖A‖_* with A = ZᵀY, and the nuclear norm has a closed form.

use pulp::{Simd, WithSimd};

use super::Metric;

/// Template frames are taken this many at a time, so that the processor has independent work.
pub(super) const GROUP: usize = 4;
/// A whole query's frames are taken this many at a time, so that a group is read from the nearest cache.
pub(super) const BATCH: usize = 16;

/// The sum of a frame's squares.
pub(super) fn squared_norm(frame: &[f32]) -> f32 {
    frame.iter().map(|value| value * value).sum()
}

/// Fills a row of `costs` for each query frame, with one vector for each template frame.
pub(super) struct Rows<'a> {
    pub metric: Metric,
    /// From 1 to [`BATCH`] frames, end to end.
    pub frames: &'a [f32],
    /// Each frame's [`squared_norm`].
    pub norms: &'a [f32],
    /// Whole groups of template frames. Each is a vector for every number, then one for the squared norm.
    pub templates: &'a [f32],
    pub costs: &'a mut [f32],
}

impl WithSimd for Rows<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { metric, frames, norms, templates, costs } = self;
        let (width, zero) = (frames.len() / norms.len(), simd.splat_f32s(0.0));
        let groups = S::as_simd_f32s(templates).0.chunks_exact(GROUP * (width + 1));
        let (row, costs) = (groups.len(), S::as_mut_simd_f32s(costs).0.as_chunks_mut::<GROUP>().0);
        for (place, group) in groups.enumerate() {
            let group: [_; GROUP] = std::array::from_fn(|k| &group[k * (width + 1)..][..=width]);
            for (index, (frame, &norm)) in frames.chunks_exact(width).zip(norms).enumerate() {
                let costs = &mut costs[index * row + place];
                let mut traces = [zero; GROUP];
                match metric {
                    Metric::Euclidean => {
                        *costs = squared_differences(simd, frame, group);
                        continue;
                    }
                    Metric::Shape2 | Metric::Rotation2 => {
                        for (pair, traces) in
                            group.as_chunks::<2>().0.iter().zip(traces.as_chunks_mut::<2>().0)
                        {
                            let [a, b] = cross(simd, frame, *pair);
                            let may_reflect = metric == Metric::Shape2;
                            *traces = [plane_trace(simd, a, may_reflect), plane_trace(simd, b, may_reflect)];
                        }
                    }
                    Metric::Shape3 => {
                        let mut quartics = [[zero; 3]; GROUP];
                        for (&template, quartic) in group.iter().zip(&mut quartics) {
                            *quartic = invariants(simd, cross(simd, frame, [template])[0]);
                        }
                        traces = largest_roots(simd, quartics);
                    }
                }
                for k in 0..GROUP {
                    let norms = simd.add_f32s(simd.splat_f32s(norm), group[k][width]);
                    costs[k] =
                        simd.max_f32s(simd.mul_add_e_f32s(simd.splat_f32s(-2.0), traces[k], norms), zero);
                }
            }
        }
    }
}

#[inline(always)]
fn squared_differences<S: Simd>(simd: S, frame: &[f32], group: [&[S::f32s]; GROUP]) -> [S::f32s; GROUP] {
    let templates = group.map(|template| &template[..frame.len()]);
    let mut sums = [simd.splat_f32s(0.0); GROUP];
    for (index, &value) in frame.iter().enumerate() {
        for k in 0..GROUP {
            let difference = simd.sub_f32s(simd.splat_f32s(value), templates[k][index]);
            sums[k] = simd.mul_add_e_f32s(difference, difference, sums[k]);
        }
    }
    sums
}

/// A = ZᵀY, for each of some template frames Y.
#[inline(always)]
fn cross<S: Simd, const D: usize, const N: usize>(
    simd: S,
    frame: &[f32],
    templates: [&[S::f32s]; N],
) -> [[[S::f32s; D]; D]; N] {
    let points = frame.as_chunks::<D>().0;
    let templates = templates.map(|template| &template.as_chunks::<D>().0[..points.len()]);
    let mut products = [[[simd.splat_f32s(0.0); D]; D]; N];
    for (index, z) in points.iter().enumerate() {
        for (a, template) in products.iter_mut().zip(templates) {
            for (row, &z) in a.iter_mut().zip(z) {
                for (entry, &y) in row.iter_mut().zip(&template[index]) {
                    *entry = simd.mul_add_e_f32s(simd.splat_f32s(z), y, *entry);
                }
            }
        }
    }
    products
}

#[inline(always)]
fn dot<S: Simd, const N: usize>(simd: S, x: [S::f32s; N], y: [S::f32s; N]) -> S::f32s {
    let mut sum = simd.mul_f32s(x[0], y[0]);
    for index in 1..N {
        sum = simd.mul_add_e_f32s(x[index], y[index], sum);
    }
    sum
}

/// The greatest tr(QA): √((a + d)² + (c − b)²) over rotations, and √((a − d)² + (c + b)²) over
/// reflections. The greater of the two is ‖A‖_* = √(‖A‖² + 2|det A|).
#[inline(always)]
fn plane_trace<S: Simd>(simd: S, [[a, b], [c, d]]: [[S::f32s; 2]; 2], may_reflect: bool) -> S::f32s {
    let rotated = [simd.add_f32s(a, d), simd.sub_f32s(c, b)];
    let mut square = dot(simd, rotated, rotated);
    if may_reflect {
        let reflected = [simd.sub_f32s(a, d), simd.add_f32s(c, b)];
        square = simd.max_f32s(square, dot(simd, reflected, reflected));
    }
    simd.sqrt_f32s(square)
}

/// F = ‖A‖², Q = the sum of A's squared cofactors, and |det A|.
#[inline(always)]
fn invariants<S: Simd>(simd: S, a: [[S::f32s; 3]; 3]) -> [S::f32s; 3] {
    let mut cofactors = a;
    let [mut f, mut q] = [simd.splat_f32s(0.0); 2];
    for row in 0..3 {
        let (u, v) = (a[(row + 1) % 3], a[(row + 2) % 3]);
        for (column, cofactor) in cofactors[row].iter_mut().enumerate() {
            let (i, j) = ((column + 1) % 3, (column + 2) % 3);
            *cofactor = simd.negate_mul_add_e_f32s(u[j], v[i], simd.mul_f32s(u[i], v[j]));
        }
        f = simd.add_f32s(f, dot(simd, a[row], a[row]));
        q = simd.add_f32s(q, dot(simd, cofactors[row], cofactors[row]));
    }
    [f, q, simd.abs_f32s(dot(simd, a[0], cofactors[0]))]
}

/// ‖A‖_* in 3D: the largest root of (x² − F)² − 8|det A|x − 4Q, by Newton's method.
///
/// The root x is √(F + 2√(Q + 2|det A|x)), and lies between √F and √(3F). Putting the latter into that
/// formula gives a bound so close that two steps fall to within 1e-5 of the root. Near rank 1, where a
/// step is 0/0, the bounds meet and give the answer.
#[inline(always)]
fn largest_roots<S: Simd>(simd: S, quartics: [[S::f32s; 3]; GROUP]) -> [S::f32s; GROUP] {
    const STEPS: usize = 2;
    let zero = simd.splat_f32s(0.0);
    let (mut roots, mut floors) = ([zero; GROUP], [zero; GROUP]);
    for (k, &[f, q, determinant]) in quartics.iter().enumerate() {
        floors[k] = simd.sqrt_f32s(f);
        let cubic = simd.mul_f32s(simd.mul_f32s(determinant, floors[k]), simd.splat_f32s(12f32.sqrt()));
        // That is at most 2Q, but for rounding.
        let pairs = simd.sqrt_f32s(simd.add_f32s(q, simd.min_f32s(cubic, simd.add_f32s(q, q))));
        roots[k] = simd.sqrt_f32s(simd.add_f32s(f, simd.add_f32s(pairs, pairs)));
    }
    for _ in 0..STEPS {
        for (k, &[f, q, determinant]) in quartics.iter().enumerate() {
            let x = roots[k];
            let excess = simd.mul_add_e_f32s(x, x, simd.neg_f32s(f));
            let twice = simd.add_f32s(determinant, determinant);
            // The polynomial and its slope, both over 4.
            let square = simd.mul_f32s(simd.mul_f32s(excess, simd.splat_f32s(1.0 / 4.0)), excess);
            let value = simd.sub_f32s(square, simd.mul_add_e_f32s(twice, x, q));
            let slope = simd.mul_add_e_f32s(x, excess, simd.neg_f32s(twice));
            let step = simd.div_f32s(value, simd.max_f32s(slope, simd.splat_f32s(f32::MIN_POSITIVE)));
            roots[k] = simd.max_f32s(simd.sub_f32s(x, simd.max_f32s(step, zero)), floors[k]);
        }
    }
    roots
}
