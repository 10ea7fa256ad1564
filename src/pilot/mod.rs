//! Events in, drone commands out.
