//! One turn of a conversation: message, context, action, outcome, reply.
