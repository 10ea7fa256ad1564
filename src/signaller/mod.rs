//! A simulated person who gives UAV signals, idles, walks and fidgets.
