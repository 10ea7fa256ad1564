//! ZeroMQ sockets that reconnect and are bounded. It knows nothing of what the messages mean.
