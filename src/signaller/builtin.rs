//! The model of the UAV signals that is learned from the signaller.
