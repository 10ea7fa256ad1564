//! Regularised Gram matrices: four distances and their means, in low-rank form.
