//! Facts about n8n's nodes: their versions, parameters, ports and credentials.
