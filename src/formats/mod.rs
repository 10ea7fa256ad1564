//! Messages, recordings, data sets and model files. It knows nothing of sockets.
