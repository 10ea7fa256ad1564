//! Learns the built-in models anew, after a change to training or to the signaller.
//!
//! `cargo run --example rebuild_models [FOLDER [NAME]]` writes all of them, or the one named, into
//! `src/builtin` or into another folder.

use std::path::PathBuf;

use gramline::builtin::Builtin;
use gramline::formats::save_model;

fn main() -> anyhow::Result<()> {
    let mut args = std::env::args().skip(1);
    let folder =
        PathBuf::from(args.next().unwrap_or(concat!(env!("CARGO_MANIFEST_DIR"), "/src/builtin").into()));
    let only = args.next();
    let wanted = |model: &Builtin| only.as_ref().is_none_or(|name| name == model.name());
    anyhow::ensure!(Builtin::ALL.iter().any(wanted), "no built-in model has that name");
    for model in Builtin::ALL.into_iter().filter(wanted) {
        let file = folder.join(model.name()).with_extension("model");
        save_model(&model.train()?, &file)?;
        println!("wrote {}", file.display());
    }
    Ok(())
}
