//! The catalog, its search and its importer.
