//! Measures how many goals become workflows that work.
