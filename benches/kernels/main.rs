//! The kernels and the library's calls, on the simulated signaller: `cargo bench`.

#[path = "../simulate/footage.rs"]
mod footage;
mod hankel;
mod inputs;
mod library;
mod trajectories;

use criterion::Criterion;

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    hankel::decisions(&mut criterion);
    hankel::means(&mut criterion);
    trajectories::alignments(&mut criterion);
    library::decoding(&mut criterion);
    library::recognition(&mut criterion);
    criterion.final_summary();
}
